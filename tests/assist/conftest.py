import json

import pytest

from support.site import Site


class ScriptedModel:
    """An OpenAI-compatible endpoint on loopback. `script` gets the material, and gives an answer or a raw reply."""

    def __init__(self, site):
        self.site, self.script = site, None
        site.routes["/v1/chat/completions"] = self._reply

    def settings(self, **keys):
        return {"url": f"{self.site.origin}/v1", "name": "scripted", **keys}

    @property
    def requests(self):
        return [json.loads(request.body) for request in self.site.requests]

    @staticmethod
    def says(content=None, **message):
        choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": "stop"}
        body = {"choices": [choice], "usage": {"total_tokens": 40}}
        return 200, {"Content-Type": "application/json"}, json.dumps(body)

    def _reply(self, request):
        content = json.loads(request.body)["messages"][-1]["content"]
        answer = self.script(json.loads(content if isinstance(content, str) else content[0]["text"]))
        return answer if isinstance(answer, tuple) else self.says(json.dumps(answer))


@pytest.fixture
def model():
    pytest.importorskip("openai")
    with Site() as site:
        yield ScriptedModel(site)
