"""Changing a site file that a person may have written. What does not change keeps its place and comments."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from shadowloc.errors import ShadowlocError
from shadowloc.files.site_toml import SiteParser, clean_name, is_toml, read_site_text
from shadowloc.files.site_writing import corner, corners, format_of, image_name, write_checked
from shadowloc.site import Site, Zone

Renamed = Mapping[str, Mapping[str, str]]  # by section: the new name for an old one

_KEY = re.compile(r"""("(\\.|[^"\\\n])*"|'[^'\n]*'|[A-Za-z0-9_-]+)(?=[ \t]*=)""")


def save_zones(path: Path | str, zones: Sequence[Zone], renamed: Mapping[str, str] = {}) -> None:
    """Makes these the site file's zones, in its own units, and keeps its comments and layout.

    `renamed` gives the new name for an old one, so that the zone keeps its place and its comments.
    """
    path = Path(path)
    if not is_toml(path):
        raise ShadowlocError(
            f"{path}: a node table cannot hold zones; make a site file from it with `host init`"
        )
    text = read_site_text(path)
    write_checked(
        path,
        edited(path, text, replace(SiteParser(path, text).site(), zones=tuple(zones)), {"zones": renamed}),
    )


def edited(path: Path, text: str, site: Site, renamed: Renamed | None = None) -> str:
    """The text of a site file, changed to say what `site` does."""
    import tomlkit

    parser = SiteParser(path, text)
    (old_settings, old_sections), (settings, sections) = (
        _content(each, path, parser.unit) for each in (parser.site(needs_nodes=False), site)
    )
    for section, names in (renamed or {}).items():
        for old_name, new_name in names.items():
            if (changed := _with_key_renamed(text, section, old_name, new_name)) != text:
                text, old_sections[section][new_name] = changed, old_sections[section].pop(old_name)
    if format_of(site) > parser.version:
        text = _with_setting(text, "format", format_of(site), parser.version)
    for key, value in settings.items():
        if value != old_settings[key]:
            text = _with_setting(text, key, value, old_settings[key])
    document = tomlkit.parse(text)
    for key, entries in sections.items():
        if entries != old_sections[key]:
            _set_entries(document, key, entries, old_sections[key])
    if old_sections["plan"] and not site.plan:
        del document[_spelt(document, "plan")]
    return str(tomlkit.dumps(document))


def _content(site: Site, path: Path, unit: str) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """The settings and the sections, as a file has them. None is a setting that is left out."""
    settings = {
        "name": site.name,
        "channels": site.channels and list(site.channels),
        "default_channels": list(site.default_channels),
        "tx_power_dbm": site.tx_power_dbm,
        "round_period_s": site.round_period_s,
        "idle_period_s": site.slowed_period_s or None,
        "sensitivity": None if site.sensitivity == 1 else site.sensitivity,
        "outline": site.outline_m and corners(site.outline_m, unit),
        "doors": [corners(door, unit) for door in site.doors_m] or None,
    }
    sections: dict[str, dict[str, Any]] = {
        "nodes": {str(node.id): corner((node.x_m, node.y_m), unit) for node in site.nodes}
    }
    for key, areas in (("rooms", site.rooms), ("zones", site.zones), ("ignore", site.ignored)):
        sections[key] = {clean_name(area.name): corners(area.polygon_m, unit) for area in areas}
        if len(sections[key]) < len(areas):
            raise ShadowlocError(f"{path}: two {key.replace('ignore', 'ignored areas')} have the same name")
    sections["plan"] = {}
    if plan := site.plan:
        sections["plan"] = {
            "image": image_name(plan, path),
            "min": corner(plan.min_m, unit),
            "max": corner(plan.max_m, unit),
        }
    return settings, sections


def _spelt(document: Any, key: str) -> str:
    return next((each for each in document if each.lower() == key), key)


def _with_setting(text: str, key: str, value: Any, old: Any) -> str:
    import tomlkit

    document: Any = tomlkit.parse(text)
    key = _spelt(document, key)
    if key not in document:
        # tomlkit would add it under the comment that belongs to the first section.
        head = tomlkit.document()
        end = 0
        for name, item in document.body:
            if isinstance(item, tomlkit.items.Table):
                break
            head.append(name, item)
            end = len(head.as_string()) if name else end
        line = tomlkit.dumps({key: value}).replace("\n", "\r\n" if "\r\n" in text else "\n")
        return text[:end] + "\n" * bool(end and text[end - 1] != "\n") + line + text[end:]
    if value is None:
        del document[key]
    elif key.lower() == "doors" and old:  # each may have a line and a comment of its own
        doors, added = document[key], [door for door in value if door not in old]
        for index in reversed([index for index, door in enumerate(old) if door not in value]):
            if added:
                doors[index] = added.pop()
            else:
                del doors[index]
        doors.extend(added)
    else:
        document[key] = value
    return str(tomlkit.dumps(document))


def _set_entries(document: Any, key: str, entries: dict[str, Any], old: dict[str, Any]) -> None:
    import tomlkit

    section = document.setdefault(_spelt(document, key), tomlkit.table())
    # tomlkit counts the comment above the next section as the end of this one, and would add below it.
    body = section.value.body if isinstance(section, tomlkit.items.Table) else []
    end = max((index + 1 for index, (name, _) in enumerate(body) if name), default=0)
    end = next(
        (i for i in range(end, len(body)) if isinstance(body[i][1], tomlkit.items.Whitespace)), len(body)
    )
    tail = [item for _, item in body[end:]]
    del body[end:]
    meaning = {"nodes": lambda name: str(int(name)), "plan": str.lower}.get(key, clean_name)
    spelt = {meaning(name): name for name in section}
    for name in spelt.keys() - entries.keys():
        del section[spelt[name]]
    for name, value in entries.items():
        if value != old.get(name):
            section[spelt.get(name, name)] = value
    body.extend((None, item) for item in tail)


def _with_key_renamed(text: str, section: str, old_name: str, new_name: str) -> str:
    """tomlkit cannot rename a key. Of all that looks like one, it is that whose change renames the entry."""
    import tomlkit

    def names(text: str) -> list[str]:
        document = tomllib.loads(text)
        return list(map(clean_name, document.get(_spelt(document, section), ())))

    wanted = [new_name if name == old_name else name for name in names(text)]
    if old_name not in names(text) or new_name in names(text):
        return text
    for key in _KEY.finditer(text):
        with suppress(tomllib.TOMLDecodeError):
            if clean_name(*tomllib.loads(f"{key[0]} = 0")) == old_name:
                changed = text[: key.start()] + tomlkit.key(new_name).as_string() + text[key.end() :]
                if names(changed) == wanted:
                    return changed
    return text
