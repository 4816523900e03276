class Door:
    """Knock, then open."""

    def __init__(self):
        self.taken = []

    def reset(self):
        self.knocked = False
        return "There is a door."

    def step(self, action):
        self.taken.append(action)
        if action == "open" and self.knocked:
            return "You are in.", 1, True
        if action == "give up":
            return "You leave.", 0.25, True
        self.knocked |= action == "knock"
        return f"You {action}.", 0, False
