"""A person's own agent as the actor: a function, or an agent of another library."""
