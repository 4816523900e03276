def is_short(answer):
    return len(answer) < 8
