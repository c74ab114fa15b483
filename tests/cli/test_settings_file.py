"""wosr.toml."""

from wosr_kg.cli.settings_file import read_config


def test_the_folder_of_an_embedding_model_is_relative_to_the_file(tmp_path):
    (tmp_path / "models" / "small").mkdir(parents=True)
    for name, expected in {
        "models/small": str(tmp_path / "models/small"),
        "a/hub-name": "a/hub-name",
    }.items():
        (path := tmp_path / "wosr.toml").write_text(f'embedding = "{name}"')
        assert read_config(path)["embedding"] == expected
