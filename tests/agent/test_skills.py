import pytest
import skills_ref

from shophand.errors import SetupError
from shophand.packs import pack_named
from shophand_agent.service import built_in_toolkits
from shophand_agent.skills import read_skill, read_skills

BUILT_IN = read_skills([pack_named("retail").skills])


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_skill_is_a_valid_agent_skill_and_names_real_tools(name):
    assert skills_ref.validate(pack_named("retail").skills / name) == []
    tools = {tool.name for toolkit in built_in_toolkits() for tool in toolkit.tools}
    assert set(BUILT_IN[name].metadata.tools) <= tools


def test_a_skill_loads_with_a_bom_crlf_and_dashes_in_its_front_matter(tmp_path):
    path = tmp_path / "SKILL.md"
    text = "\ufeff---\nname: a\ndescription: |\n  x --- y\n  ---\n  z\n---\nBody\n---\nMore\n"
    path.write_bytes(text.replace("\n", "\r\n").encode())
    skill = read_skill(path)
    assert (skill.description, skill.body) == ("x --- y\n---\nz", "Body\n---\nMore")


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("Just text", "must start with front matter"),
        ("---\nname: a\n---\nBody", "description: Field required"),
        ("---\nname: [\n---\nBody", "not YAML"),
        ("---\nname: a\ndescription: b\nmetadata:\n  roles: admin\n---\nBody", "metadata.roles"),
    ],
)
def test_a_bad_skill_names_its_file_and_fault(tmp_path, text, fault):
    (tmp_path / "SKILL.md").write_text(text)
    with pytest.raises(SetupError, match=f"SKILL.md.*{fault}"):
        read_skill(tmp_path / "SKILL.md")


@pytest.mark.parametrize(
    ("text", "predicted"),
    [("A GIFT for dad", True), ("ищу подарок маме", True), ("can you present the tents", False)],
)
def test_hints_match_the_start_of_words_in_any_case(text, predicted):
    assert BUILT_IN["gifts"].predicted_by(text, "home") == predicted
