import pytest

from uniques import UsageError
from uniques.passwords import without_password


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("mysql://ann:p@ss:w@db/shop?table=a@b", "mysql://ann@db/shop?table=a@b"),
        ("postgresql+psycopg2://ann:12/a #?b@db:5432/shop?table=t", "postgresql+psycopg2://ann@db:5432/shop?table=t"),
        (
            "postgresql://db:5432/shop?user=a@b&password=p w&table=t",
            "postgresql://db:5432/shop?user=a@b&password=***&table=t",
        ),
        ("c=mysql://a:p@h/d?table=t ON a=b, oracle://b:q@h/d", "c=mysql://a@h/d?table=t ON a=b, oracle://b@h/d"),
        ("hdfs://host:8020/a@b", "hdfs://host:8020/a@b"),
        ("sqlite:///a:b@c.db?table=t", "sqlite:///a:b@c.db?table=t"),
    ],
)
def test_only_the_password_goes(text, shown):
    assert without_password(text) == str(UsageError(text)) == without_password(shown) == shown
