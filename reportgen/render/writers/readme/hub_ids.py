"""The spellings that Hugging Face accepts for a licence and for a data set."""

import hashlib
import re

_DATASET = re.compile(r"(?:[\w-]+/)?[\w.-]+", re.ASCII)
_LICENCES = """
    afl-3.0 agpl-3.0 apache-2.0 apple-amlr apple-ascl artistic-2.0 bigcode-openrail-m
    bigscience-bloom-rail-1.0 bigscience-openrail-m bsd bsd-2-clause bsd-3-clause bsd-3-clause-clear
    bsl-1.0 c-uda cc cc-by-2.0 cc-by-2.5 cc-by-3.0 cc-by-4.0 cc-by-nc-2.0 cc-by-nc-3.0 cc-by-nc-4.0
    cc-by-nc-nd-3.0 cc-by-nc-nd-4.0 cc-by-nc-sa-2.0 cc-by-nc-sa-3.0 cc-by-nc-sa-4.0 cc-by-nd-4.0
    cc-by-sa-3.0 cc-by-sa-4.0 cc0-1.0 cdla-permissive-1.0 cdla-permissive-2.0 cdla-sharing-1.0
    creativeml-openrail-m deepfloyd-if-license ecl-2.0 epl-1.0 epl-2.0 etalab-2.0 eupl-1.1 eupl-1.2
    fair-noncommercial-research-license gemma gfdl gpl gpl-2.0 gpl-3.0 grok2-community h-research
    intel-research isc lgpl lgpl-2.1 lgpl-3.0 lgpl-lr llama2 llama3 llama3.1 llama3.2 llama3.3
    llama4 lppl-1.3c mit mpl-2.0 ms-pl ncsa odbl odc-by ofl-1.1 openmdw-1.0 openmdw-1.1 openrail
    openrail++ osl-3.0 other pddl postgresql unknown unlicense wtfpl zlib
"""


def _slug(text: str) -> str:
    """Returns an ASCII id. Where letters are lost, a hash keeps different names apart."""
    slug = re.sub(r"[^a-z0-9.]+", "-", text.lower()).strip("-.")
    if slug and text.isascii():
        return slug
    return f"{slug or 'custom'}-{hashlib.sha256(text.encode()).hexdigest()[:6]}"


def dataset_id(text: str) -> str:
    """
    >>> dataset_id("stanfordnlp/imdb"), dataset_id("test set (1)")
    ('stanfordnlp/imdb', 'test-set-1')
    """
    text = text.removeprefix("https://huggingface.co/datasets/")
    return text if _DATASET.fullmatch(text) else _slug(text)


def _bare(licence: str) -> str:
    return re.sub(r"\b(the|licen[cs]e|version)\b|v(?=\d)|\.0\b|[\s,_-]", "", licence.lower())


def licence_keys(text: str) -> dict[str, str]:
    """
    >>> licence_keys("Apache License, Version 2.0"), licence_keys("Internal use")
    ({'license': 'apache-2.0'}, {'license': 'other', 'license_name': 'internal-use'})
    """
    if known := {_bare(name): name for name in _LICENCES.split()}.get(_bare(text)):
        return {"license": known}
    return {"license": "other", "license_name": _slug(text)} if text else {}
