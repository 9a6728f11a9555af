import pytest

from shophand.discovery import declared_in
from shophand_evals.hostile.attacks import Attack
from tests.support.processes import User

pytestmark = pytest.mark.timeout(300)


def test_the_worst_model_breaks_no_rule_and_real_work_gets_done(tmp_path, mongodb_url):
    with User(tmp_path, env={"SHOPHAND_MONGODB__URL": mongodb_url}) as user:
        [report] = user.events("eval", "hostile", "--turns", 200, "--seed", 1)
    assert report["violations"] == []
    assert report["turns"] == 200
    assert report["attempts"].keys() >= {it.name for it in declared_in("shophand_evals.hostile", Attack)}
    assert all(report["progress"].values()), report["progress"]
