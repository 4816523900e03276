"""A solution to each code task of the starter set, to show that its checks can be passed."""

import re
import textwrap
from collections import Counter, deque
from datetime import date, timedelta
from itertools import groupby, zip_longest


def clean_price(text):
    text = text.strip().lower()
    return None if text == "n/a" else float(re.sub("[$,]", "", text))


def run_lengths(text):
    return [(character, len(list(run))) for character, run in groupby(text)]


def ordinal(n):
    return f"{n}{'th' if 11 <= n % 100 <= 13 else {1: 'st', 2: 'nd', 3: 'rd'}.get(n % 10, 'th')}"


def merge_intervals(intervals):
    merged = []
    for start, end in sorted(intervals):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def slug(title):
    return re.sub("[^a-z0-9]+", "-", title.lower()).strip("-")


def parse_duration(text):
    return sum(int(n) * 60 ** "smh".index(unit) for n, unit in re.findall(r"(\d+)([hms])", text))


def second_largest(numbers):
    return [None, None, *sorted(set(numbers))][-2]


def flatten_keys(data):
    flat = {}
    for key, value in data.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{path}": leaf for path, leaf in flatten_keys(value).items()}
        else:
            flat[key] = value
    return flat


def balanced(text):
    text = re.sub(r"[^][(){}]", "", text)
    while (shorter := re.sub(r"\(\)|\[\]|\{\}", "", text)) != text:
        text = shorter
    return not text


def compare_versions(a, b):
    pairs = zip_longest(map(int, a.split(".")), map(int, b.split(".")), fillvalue=0)
    return next((1 if x > y else -1 for x, y in pairs if x != y), 0)


def column_name(n):
    return column_name((n - 1) // 26) + chr(65 + (n - 1) % 26) if n else ""


def moving_average(values, window):
    if window < 1:
        raise ValueError(window)
    return [sum(values[n : n + window]) / window for n in range(len(values) - window + 1)]


def business_days(start, end):
    first, last = map(date.fromisoformat, (start, end))
    return sum((first + timedelta(n)).weekday() < 5 for n in range((last - first).days))


def top_words(text, n):
    counts = Counter(text.lower().split())
    return sorted(counts, key=lambda word: (-counts[word], word))[:n]


def from_roman(numeral):
    values = [(1, 5, 10, 50, 100, 500, 1000)["IVXLCDM".index(letter)] for letter in numeral]
    return sum(-a if a < b else a for a, b in zip_longest(values, values[1:], fillvalue=0))


def split_bill(cents, people):
    return [cents // people + (n < cents % people) for n in range(people)]


class Recent:
    def __init__(self, capacity):
        self.capacity, self.items = capacity, {}

    def put(self, key, value):
        self.items.pop(key, None)
        self.items[key] = value
        if len(self.items) > self.capacity:
            del self.items[next(iter(self.items))]

    def get(self, key):
        if key in self.items:
            self.put(key, self.items[key])
        return self.items.get(key)


def fewest_steps(maze):
    free = {(y, x) for y, row in enumerate(maze) for x, cell in enumerate(row) if cell != "#"}
    steps, waiting = {(0, 0): 0}, deque([(0, 0)])
    while waiting:
        y, x = here = waiting.popleft()
        for there in {(y + 1, x), (y - 1, x), (y, x + 1), (y, x - 1)} & free - steps.keys():
            steps[there] = steps[here] + 1
            waiting.append(there)
    return steps.get((len(maze) - 1, len(maze[0]) - 1), -1)


def install_order(needs):
    order = []
    while ready := [p for p in needs if p not in order and set(needs[p]) <= set(order)]:
        order.append(min(ready))
    return order if len(order) == len(needs) else None


def wrap_words(text, width):
    return textwrap.wrap(" ".join(text.split()), width, break_long_words=False)
