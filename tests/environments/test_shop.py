import os
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflexnb.core.errors import OptionError
from reflexnb.environments.shop import Shop
from reflexnb.environments.shop_catalog import search, stock

SEEDS = range(100)


def play(shop, actions):
    shop.reset()
    return [shop.step(action) for action in actions]


def ids(page):
    return re.findall(r"\[(P\d+)\]", page)


def buy(shop, product, options):
    page = play(shop, [f"search[{product.type}]"])[0][0]
    while product.id not in ids(page):
        assert "[Next >]" in page
        page = shop.step("click[Next >]")[0]
    return [shop.step(f"click[{button}]") for button in (product.id, *options, "Buy Now")][-1]


def test_the_plan_wins_in_time_and_no_prefix_does():
    for shop in map(Shop, range(300)):
        plan = shop.winning_plan()
        outcomes = [step[1:] for step in play(shop, plan)]
        assert outcomes == [(0, False)] * (len(plan) - 1) + [(1, True)], shop
        assert len(plan) <= shop.max_steps == 15


def test_each_option_left_out_costs_a_fifth():
    for shop in map(Shop, SEEDS):
        *find, first, _, pay = shop.winning_plan()
        assert play(shop, [*find, first, pay])[-1][1:] == (0.8, True)
        assert play(shop, [*find, pay])[-1][1:] == (0.6, True)


def test_the_reward_is_the_share_of_the_goal_that_the_pages_show_to_be_met():
    rewards = set()
    for seed in range(20):
        shop, (products, wish, _) = Shop(seed), stock(seed)
        limit = int(re.search(r"less than \$(\d+)", shop.reset())[1])
        for product in (each for each in products if each.type == wish.type):
            offered = [
                value for name, value in wish.options.items() if value in product.options[name]
            ]
            shown = " ".join([product.title, *product.details.values()])
            met = sum(attribute in shown for attribute in wish.attributes) + len(offered)
            met += float(product.price[1:]) < limit
            seen, reward, done = buy(shop, product, offered)
            assert (reward, done) == (met / 5, True)
            assert seen == f"Your order is placed. Score: {reward:.2f} out of 1."
            rewards.add(reward)
    assert rewards == {0, 0.2, 0.4, 0.6, 0.8, 1}


def test_the_wrong_type_of_product_earns_nothing():
    for seed in SEEDS:
        products, wish, _ = stock(seed)
        cheapest = min((each for each in products if each.type != wish.type), key=lambda p: p.cents)
        assert buy(Shop(seed), cheapest, [])[1:] == (0, True)


def test_the_last_choice_of_an_option_counts():
    _, wish, answer = stock(0)
    name, right = next(iter(wish.options.items()))
    wrong = next(value for value in answer.options[name] if value != right)
    assert buy(Shop(0), answer, [wrong, *wish.options.values()])[1] == 1
    assert buy(Shop(0), answer, [*wish.options.values(), wrong])[1] == 0.8


def test_choices_survive_reading_but_not_leaving_the_item():
    shop = Shop(0)
    *find, item, first, second, pay = shop.winning_plan()
    chosen = [*find, item, first, second]
    steps = play(shop, [*chosen, "click[Description]", "click[Features]", pay])
    assert all(attribute in steps[-3][0] + steps[-2][0] for attribute in stock(0)[2].attributes)
    assert steps[-1][1] == 1
    assert play(shop, [*chosen, "click[< Prev]", item, pay])[-1][1] == 0.6


def test_search_ranks_full_matches_first_but_the_first_is_not_always_right():
    first_is_right = []
    for products, wish, _ in map(stock, SEEDS):
        top = search(products, f"{' '.join(wish.attributes)} {wish.type}s")[0]
        assert top.type == wish.type
        assert set(wish.attributes) <= set(top.attributes)
        offered = {
            name: value for name, value in wish.options.items() if value in top.options[name]
        }
        first_is_right.append(wish.score(top, offered) == 1)
    assert 20 < sum(first_is_right) < 80


def test_results_come_in_pages_with_a_way_back():
    actions = ["search[flask]", *["click[Next >]"] * 3, "click[< Prev]", "click[Back to Search]"]
    one, two, three, beyond, back, home = (step[0] for step in play(Shop(), actions))
    assert [len(ids(page)) for page in (one, two, three)] == [5, 5, 5]
    assert len(set(ids(one + two + three))) == 15
    assert "[< Prev]" not in one
    assert "no such button" in beyond
    assert back == two
    assert "search page" in home


@pytest.mark.parametrize(
    ("actions", "reason"),
    [
        (["buy a flask"], "Commands: search[words]"),
        (["search[flask] click[Buy Now]"], "Give one"),
        (["search[zzz]"], "Nothing matches"),
        (["search[]"], "Nothing matches"),
        (["click[Buy Now]"], "no such button. This is the search page"),
        (["search[flask]", "click[Buy Now]"], "no such button. Its buttons: [P"),
        (["search[flask]", "search[jacket]"], "First click[Back to Search]"),
    ],
)
def test_a_refusal_says_why(actions, reason):
    seen, reward, done = play(Shop(), actions)[-1]
    assert reason in seen
    assert (reward, done) == (0, False)


def test_case_spacing_and_a_full_stop_do_not_matter():
    shop = Shop(4)
    loose = [f" {each.upper().replace('[', ' [ ')}.\n" for each in shop.winning_plan()]
    assert play(shop, loose) == play(shop, shop.winning_plan())


def test_you_buy_only_once():
    shop = Shop()
    assert play(shop, [*shop.winning_plan(), "click[Buy Now]"])[-1][1:] == (0, True)


@given(st.integers(0, 999), st.data())
def test_no_text_raises_and_reset_forgets_all_of_it(seed, data):
    shop = Shop(seed)
    plan = shop.winning_plan()
    start, fresh = shop.reset(), play(shop, plan)
    seen = shop.reset()
    for _ in range(shop.max_steps):
        buttons = st.sampled_from(["", *re.findall(r"\[(.*?)\]", seen)]) | st.text()
        commands = buttons.map("click[{}]".format) | st.text().map("search[{}]".format)
        seen, reward, done = shop.step(data.draw(st.sampled_from(plan) | commands | st.text()))
        assert seen
        assert 0 <= reward <= done
    assert (shop.reset(), play(shop, plan)) == (start, fresh)


def test_every_process_sees_the_same_episodes():
    script = (
        "from reflexnb.environments.shop import Shop\n"
        "for shop in map(Shop, range(20)):\n"
        "    print(shop.reset(), [shop.step(each) for each in shop.winning_plan()])"
    )
    first, second = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | hashing)
        for hashing in ({"PYTHONHASHSEED": "1"}, {"PYTHONHASHSEED": "2"})
    )
    assert first == second
    assert first.count(b"Score: 1.00") == 20


def test_the_opening_gives_the_whole_wish_and_the_commands():
    opening, wish = Shop(5).reset(), stock(5)[1]
    for part in (wish.type, *wish.attributes, *wish.options.values(), "search[", "click[Buy Now]"):
        assert part in opening


def test_the_example_buys_something_that_the_shop_does_not_sell():
    assert "Nothing matches" in play(Shop(), [Shop.example[0][1]])[0][0]


def test_the_seed_is_a_whole_number_and_shows_in_the_repr():
    assert repr(Shop(12)) == "Shop(seed=12)"
    with pytest.raises(OptionError, match="whole number"):
        Shop("12")
