"""30 tests that make 17 calls each."""

import pytest
from solution import Account


@pytest.mark.parametrize("start", range(30))
def test_account(start):
    account = Account(start)
    for number in range(1, 7):
        account.deposit(10)
        assert account.balance() == start + 10 * number
    with pytest.raises(ValueError):
        account.withdraw(1000)
    assert account.balance() == start + 60
    account.withdraw(start + 60)
    assert account.balance() == 0
