"""The report tells files apart, and tells no more of their folders than that takes."""

import pytest

from uniques.store.overview.file_names import file_names


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["/home/ann/a.log", "/srv/b.log"], ["a.log", "b.log"]),
        (["/srv/web1/a.log", "/mnt/web2/a.log", "/srv/web1/b.log"], ["web1/a.log", "web2/a.log", "b.log"]),
        (["/srv/北京/var/log/a.log", "/srv/上海/var/log/a.log"], ["北京/…/a.log", "上海/…/a.log"]),
        (["/srv/web1/mon/a", "/srv/web1/tue/a", "/srv/web2/mon/a"], ["web1/mon/a", "web1/tue/a", "web2/mon/a"]),
        (["/srv/mon.zip!log/a", "/srv/tue.zip!log/a"], ["mon.zip!log/a", "tue.zip!log/a"]),
        (["/log/a", "/srv/log/a"], ["/…/a", "srv/…/a"]),
        (["/srv/a.log", "/srv/b.log", "/srv/a.log"], ["a.log #1", "b.log", "a.log #2"]),
        (["/t/User=ann/part-0", "/t/User=bob/part-0"], ["part-0 #1", "part-0 #2"]),
        (["table:shop.visits", "table:shop.visits"], ["table:shop.visits #1", "table:shop.visits #2"]),
    ],
)
def test_each_file_has_a_name_of_its_own(paths, names):
    assert file_names(paths, ["user"]) == names
