import pytest
from pydantic_ai.exceptions import ModelHTTPError

from pi_web_research.run.failures import cannot_drive_tools, explain
from pi_web_research.testing import FakeWeb
from pi_web_research.types.errors import UsageError
from tests.support.scripted import Scripted, run


@pytest.mark.parametrize("strategy", ["agent", "guided"])
@pytest.mark.parametrize("error", [UsageError("Wrong."), RuntimeError("ALLOW_MODEL_REQUESTS")])
async def test_a_callers_mistake_is_raised_at_the_first_model_call(error, strategy):
    model = Scripted(error)
    with pytest.raises(type(error), match=str(error)):
        await run(FakeWeb({}), model, settings={"strategy": strategy})
    assert len(model.calls) == 1


def test_a_models_name_is_no_sign_that_it_refuses_tools():
    assert not cannot_drive_tools(ModelHTTPError(503, "llama-tool-use", "overloaded"))
    assert cannot_drive_tools(ModelHTTPError(400, "llama", "Tools are not supported"))


@pytest.mark.parametrize(
    ("status", "hint"), [(401, " (check its key)"), (404, " (check its name)"), (500, "")]
)
def test_an_http_error_is_explained_without_the_services_own_words(status, hint):
    assert explain(ModelHTTPError(status, "m", "sk-1")) == f"the model answered HTTP {status}{hint}"
