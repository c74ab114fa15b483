"""wosr.toml: the settings of one project."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from wosr_kg.disk import replacing
from wosr_kg.errors import UsageError

DEFAULT = Path("wosr.toml")


def read_config(path: Path | None) -> dict[str, Any]:
    """The settings in `path`, or in ./wosr.toml if there is one. Its paths are relative to the file."""
    if path is None and not DEFAULT.exists():
        return {}
    import tomllib

    from wosr_kg.settings import NamedByFile, Settings

    path = path or DEFAULT
    try:
        config = {
            key.replace("-", "_"): value for key, value in tomllib.loads(path.read_text("utf-8-sig")).items()
        }
    except (OSError, ValueError, RecursionError) as error:
        raise UsageError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    known = ["source", "top", "threshold", *(each.name for each in fields(Settings))]
    if unknown := [key for key in config if key not in known]:
        raise UsageError(
            f"{path}: unknown key {unknown[0]!r}; choose from {', '.join(known).replace('_', '-')}"
        )

    sources = config.get("source", [])
    sources = sources if isinstance(sources, list) else [sources]
    if not all(isinstance(source, str) for source in sources):
        raise UsageError(f"{path}: 'source' takes a list of texts")
    config["source"] = [
        NamedByFile(
            source
            if "://" in source or source.startswith("example:")
            else path.parent / Path(source).expanduser()
        )
        for source in sources
    ]
    model = config.get("embedding")
    if model and isinstance(model, str) and (folder := path.parent / Path(model).expanduser()).is_dir():
        config["embedding"] = str(folder)  # any other name is one on the hub
    if isinstance(config.get("update_url"), str):
        config["update_url"] = NamedByFile(config["update_url"])
    return config


def update_config(path: Path, settings: dict[str, Any]) -> None:
    """Set these keys, atomically. The file's other keys, its comments and its line ends stay as they are."""
    import tomlkit

    try:
        text = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
        document = tomlkit.parse(text.replace("\r\n", "\n"))
    except (OSError, ValueError) as error:
        raise UsageError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    document.update(settings)
    with replacing(path) as file:
        file.write(document.as_string().replace("\n", "\r\n" if "\r\n" in text else "\n").encode())
