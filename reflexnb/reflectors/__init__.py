"""The reflectors, which write down what went wrong after a failed trial."""
