from engramlint_owners import MissingOwner

from engramlint.testing import assert_rule


def test_missing_owner():
    assert_rule(MissingOwner)
