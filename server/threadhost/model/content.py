"""The ACP values that threads hold. They stay plain dicts, so fields that are not named here pass through."""

from typing import Literal, NotRequired, TypedDict


class TextBlock(TypedDict):
    type: Literal["text"]
    text: str


class MediaBlock(TypedDict):
    type: Literal["image", "audio"]
    data: str
    mimeType: str
    uri: NotRequired[str]


class LinkBlock(TypedDict):
    type: Literal["resource_link"]
    uri: str
    name: str
    mimeType: NotRequired[str]


class Resource(TypedDict):
    uri: str
    text: NotRequired[str]
    blob: NotRequired[str]
    mimeType: NotRequired[str]


class ResourceBlock(TypedDict):
    type: Literal["resource"]
    resource: Resource


ContentBlock = TextBlock | MediaBlock | LinkBlock | ResourceBlock


class BlockContent(TypedDict):
    type: Literal["content"]
    content: ContentBlock


class DiffContent(TypedDict):
    type: Literal["diff"]
    path: str
    oldText: NotRequired[str | None]
    newText: str


CallContent = BlockContent | DiffContent


class Location(TypedDict):
    path: str
    line: NotRequired[int | None]


class PermissionOption(TypedDict):
    optionId: str
    name: str
    kind: NotRequired[Literal["allow_once", "allow_always", "reject_once", "reject_always"]]


class PlanItem(TypedDict):
    content: str
    priority: NotRequired[Literal["high", "medium", "low"]]
    status: NotRequired[Literal["pending", "in_progress", "completed"]]


class Mode(TypedDict):
    id: str
    name: str
    description: NotRequired[str | None]


class OptionValue(TypedDict):
    value: str
    name: str
    description: NotRequired[str | None]


class OptionGroup(TypedDict):
    group: str
    name: str
    options: list[OptionValue]


class ConfigOption(TypedDict):
    id: str
    name: str
    description: NotRequired[str | None]
    category: NotRequired[str | None]
    type: NotRequired[Literal["select", "boolean"]]
    currentValue: NotRequired[str | bool]
    options: NotRequired[list[OptionValue | OptionGroup]]


class CommandInput(TypedDict):
    hint: str


class SlashCommand(TypedDict):
    name: str
    description: NotRequired[str]
    input: NotRequired[CommandInput | None]


class Cost(TypedDict):
    amount: float
    currency: str


class ContextUsage(TypedDict, total=False):
    used: int
    size: int
    cost: Cost


class TokenUsage(TypedDict, total=False):
    totalTokens: int
    inputTokens: int
    outputTokens: int
    thoughtTokens: int | None
    cachedReadTokens: int | None
    cachedWriteTokens: int | None


def text_block(text: str) -> TextBlock:
    return {"type": "text", "text": text}


def text_content(text: str) -> BlockContent:
    return {"type": "content", "content": text_block(text)}
