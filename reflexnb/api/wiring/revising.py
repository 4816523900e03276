"""What the actor and the reflector are told when the attempt is itself a prompt."""

from reflexnb.evaluators.examples import INPUT

# The prompt comes last. Where the lessons did, a small model gave back our example's reply.
_REQUEST = "Failures:\n{feedback}\n\nLessons:\n{memory}\n\nThe prompt to revise:\n{attempt}"

REVISING = {
    "actor": {
        "instructions": (
            "You revise prompts. Keep what works, and add plain rules that would have prevented "
            f"the failures. Do not copy the examples in. Keep any {INPUT}. Reply with the new "
            "prompt alone."
        ),
        "template": _REQUEST,
        "examples": [
            (
                _REQUEST.format(
                    feedback="For 'spider' it replied 'It has eight legs.', and '8' is right.",
                    memory="The prompt does not say what form the reply should take.",
                    attempt="How many legs has the animal?",
                ),
                "How many legs has the animal? Reply with the number alone, in digits.",
            )
        ],
    },
    "reflector": {
        "instructions": (
            "A prompt made a language model give wrong replies. In two or three plain sentences, "
            "say what the prompt leaves unsaid, and what it should say. Do not write the new "
            "prompt."
        )
    },
}
