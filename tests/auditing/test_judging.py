import numpy as np
import pandas as pd
import pytest

import fourfold as ff
from simulations.verdicts import shares
from tests.samples import COUNTED, SELECTED, fourfold_table, policy_of, selection_table


def verdict(policy, **groups):
    return ff.audit(selection_table(**groups), **SELECTED, policy=policy).verdict


@pytest.mark.parametrize("limit", [{"max_gap": 0.05}, {"min_ratio": 0.8}])
def test_the_same_rates_are_inconclusive_in_five_and_fail_in_ten_thousand(limit):
    assert verdict(policy_of(**limit), a=(2, 5), b=(3, 5)).result == "inconclusive"
    failed = verdict(policy_of(**limit), a=(4000, 10_000), b=(6000, 10_000), c=(5000, 10_000))
    pair = failed.checks[0].pair
    assert failed.result == "fail"
    assert (pair.lower.group, pair.lower.numerator, pair.higher.group) == (
        {"g": "a"},
        4000,
        {"g": "b"},
    )


@pytest.mark.parametrize("limit", [{"max_gap": 0.05}, {"min_ratio": 0.8}])
@pytest.mark.parametrize(("rate", "settled"), [(0.52, "pass"), (0.7, "fail")])
def test_the_people_asked_for_settle_it_and_a_tenth_fewer_do_not(limit, rate, settled):
    def with_more(a, b):
        return verdict(policy_of(**limit), a=(0.5 * (40 + a), 40 + a), b=(rate * (20 + b), 20 + b))

    more = {n.group["g"]: n.more_people for n in with_more(0, 0).checks[0].needed}
    assert with_more(more["a"], more["b"]).result == settled
    assert with_more(0.9 * more["a"] - 4, 0.9 * more["b"] - 2).result == "inconclusive"


def test_no_number_of_people_settles_a_gap_on_the_limit():
    check = verdict(policy_of(), a=(300, 1000), b=(350, 1000)).checks[0]
    assert (check.result, check.needed) == ("inconclusive", ())
    assert "sits on the limit" in check.reason


def test_a_small_group_can_fail_but_need_not_prove_a_pass():
    policy, large = (
        policy_of(top={"min_group_size": 30}),
        {"a": (5000, 10_000), "b": (5000, 10_000)},
    )
    assert verdict(policy_of(), **large, c=(10, 20)).result == "inconclusive"
    passed = verdict(policy, **large, c=(10, 20))
    assert (passed.result, passed.exempt) == ("pass", ({"g": "c"},))
    assert verdict(policy, **large, c=(0, 20)).result == "fail"
    assert verdict(policy, a=(5000, 10_000), c=(10, 20)).result == "inconclusive"


def test_all_pairs_catch_what_the_reference_hides():
    groups = {"a": (50_000, 100_000), "b": (23_000, 50_000), "c": (27_000, 50_000)}
    assert verdict(policy_of(against="reference"), **groups).result == "pass"
    assert verdict(policy_of(), **groups).result == "fail"


def test_a_crossing_catches_what_each_attribute_hides():
    table = pd.DataFrame(
        {"g": list("aabb"), "h": list("xyxy"), "k": [7e3, 3e3, 3e3, 7e3], "n": 1e4}
    )
    result = ff.audit(table, **{**SELECTED, "groups": ["g", "h"]}, policy=policy_of())
    assert [check.result for check in result.verdict.checks] == ["pass", "pass"]
    assert result.judge(policy_of(attribute=["H", "g"])).verdict.result == "fail"


def test_equal_opportunity_follows_adverse_and_odds_are_never_averaged():
    table = fourfold_table(a=(9000, 1000, 2000, 8000), b=(8200, 1800, 2000, 8000))
    results = {
        (definition, adverse): ff.audit(
            table, **COUNTED, adverse=adverse, policy=policy_of(definition)
        ).verdict.result
        for definition in ("equal_opportunity", "equalized_odds")
        for adverse in (False, True)
    }
    assert list(results.values()) == ["pass", "fail", "fail", "fail"]
    assert ff.audit(table, **COUNTED, policy=policy_of(metric="fnr")).verdict.result == "pass"


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (policy_of("equalized_odds"), "needs `outcome`"),
        (policy_of("calibration"), "needs `score`"),
        (policy_of(attribute="race"), "'race' is not among"),
    ],
)
def test_a_check_without_its_column_is_an_error(policy, message):
    with pytest.raises(ff.InputError, match=message):
        verdict(policy, a=(5, 10), b=(5, 10))


def test_groups_in_separate_strata_cannot_pass():
    table = pd.DataFrame({"g": list("aabb"), "job": list("xyyz"), "n": [9e4, 1e4, 1e4, 9e4]})
    result = ff.audit(table.assign(k=table.n / 2), **SELECTED, within="job", policy=policy_of())
    assert result.verdict.result == "inconclusive"
    assert "different strata" in result.verdict.checks[0].reason


def test_a_rescaled_score_cannot_slip_through_balance():
    rng = np.random.default_rng(0)
    group, outcome = np.repeat([0, 1], 4000), rng.integers(0, 2, 8000)
    score = 0.8 * rng.beta(2 + 2 * outcome, 4 - 2 * outcome) + 0.2 * group
    for scale in (1, 0.01, 100):
        table = {"g": group, "y": outcome, "s": score * scale}
        result = ff.audit(table, groups="g", score="s", outcome="y", policy=policy_of("balance"))
        assert result.verdict.result == "fail"


def test_assert_passes():
    result = ff.audit(selection_table(a=(2, 5), b=(3, 5)), **SELECTED)
    with pytest.raises(AssertionError, match="no policy"):
        result.assert_passes()
    with pytest.raises(AssertionError, match="INCONCLUSIVE"):
        result.judge(policy_of()).assert_passes()
    result.judge(policy_of(max_gap=0.9)).assert_passes()


def test_judging_again_refuses_other_column_roles():
    result = ff.audit(selection_table(a=(2, 5), b=(3, 5)), **SELECTED)
    with pytest.raises(ff.InputError, match="'adverse'"):
        result.judge(policy_of(top={"data": {"groups": "G", "adverse": True}}))


@pytest.mark.parametrize(
    ("scenario", "result", "least", "most"),
    [
        ("12 equal groups of 20 to 3,000", "fail", 0, 0.05),
        ("The same, four-fifths", "fail", 0, 0.05),
        ("30% and 35.1%, 3,000 each", "pass", 0, 0.05),
        ("30% and 45%, 500 each", "fail", 0.85, 1),
        ("50% and 50%, 3,000 each", "pass", 0.9, 1),
        ("Calibrated, scores 1 SD apart, 5,000 each", "fail", 0, 0.05),
        ("Off by ±12 points that cancel", "pass", 0, 0.05),
        ("5.1 points apart, 3,000 each", "pass", 0, 0.05),
        ("Equal within 6 strata, 4,000 each", "pass", 0.9, 1),
        ("±12 points within 6 strata, that cancel", "pass", 0, 0.05),
    ],
)
def test_error_rates(scenario, result, least, most):
    assert least <= shares(scenario, trials=200)[result] <= most
