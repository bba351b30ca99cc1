"""Stands in for the incumbent's options."""


class ModuleDocFragment:
    DOCUMENTATION = "options: {said: {description: What to say., type: str, default: from doc_fragments}}"
