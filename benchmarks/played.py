"""A model whose replies are files, so that a model with no API here can play a part.

Each request is written to `NAME.request` in a folder, where NAME follows from its content. The
reply is read from `NAME.reply`: plain text, or JSON such as `[{"tool": "web_search", "args": {}}]`.
"""

import asyncio
import json
from hashlib import sha256
from pathlib import Path

from pydantic_ai import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel


class Played(FunctionModel):
    """With `waits`, a request waits for its reply. Otherwise a missing reply is an error."""

    def __init__(self, folder: Path, *, waits: bool = False) -> None:
        super().__init__(self.reply, model_name="played")
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.waits = folder, waits
        self.sent: list[str] = []
        """Each request so far, whole."""
        self.unanswered = 0

    @property
    def context_window(self) -> int:
        return 200_000

    async def reply(self, messages, info) -> ModelResponse:
        self.sent.append(request := written(messages, info))
        path = self.folder / f"{sha256(request.encode()).hexdigest()[:10]}.reply"
        path.with_suffix(".request").write_text(request, "utf-8")
        while self.waits and not (path.exists() and path.stat().st_size):  # noqa: ASYNC110
            await asyncio.sleep(0.2)
        self.unanswered += not path.exists()
        text = path.read_text("utf-8").strip()
        if not text.startswith('[{"tool"'):
            return ModelResponse([TextPart(text)])
        return ModelResponse(
            [ToolCallPart(each["tool"], each["args"]) for each in json.loads(text)]
        )


def written(messages, info) -> str:
    """All that a vendor would be sent: the instructions, the tools and the conversation."""
    parts = [f"=== instructions\n{info.instructions}"]
    for tool in [*info.function_tools, *info.output_tools]:
        schema = json.dumps(tool.parameters_json_schema, separators=(",", ":"))
        parts.append(f"=== tool {tool.name}\n{tool.description}\n{schema}")
    for part in (part for message in messages for part in message.parts):
        is_call = isinstance(part, ToolCallPart)
        content = f"{part.tool_name} {part.args_as_json_str()}" if is_call else part.content
        parts.append(f"=== {part.part_kind}\n{content}")
    return "\n".join(parts)
