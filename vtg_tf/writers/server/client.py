"""Chat requests through the official client. It leaves out what a server says it cannot take."""

import base64
import dataclasses
import functools
import re
import textwrap
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import openai

from vtg_tf.errors import UsageError, WriterError
from vtg_tf.io.progress import log
from vtg_tf.speech.words import plain
from vtg_tf.writers.server.endpoint import KEY_VARIABLE, Endpoint

MOST_FRAMES = 3

_RETRIES, _CONNECT_SECONDS = 3, 10
_SETTINGS = {"temperature": 0, "seed": 0, "max_tokens": 512}
_SHORTEST_KEY = 12  # A shorter one, such as "ollama", may be a word that a title needs.
_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}
# How llama.cpp, Ollama and vLLM word their refusals.
_OF_CONTEXT = re.compile("context|too long|model length|max_model_len", re.IGNORECASE)
_OF_PICTURES = re.compile(r"image|\bvision|multi-?modal|mmproj|must be a string", re.IGNORECASE)
_THINKING = re.compile(r"\A.*(</think(ing)?>|\[/THINK\])|(<think(ing)?>|\[THINK\]).*", re.DOTALL)

_Answer = TypeVar("_Answer")


class Frame(NamedTuple):
    """A picture, and when the video shows it."""

    time: float
    jpeg: bytes


@dataclasses.dataclass(frozen=True)
class Reply:
    """What the model wrote, without its thinking, and whether it ran out of tokens."""

    text: str
    is_cut_off: bool


class _RefusedError(WriterError):
    """The server answered with an error. `cause` is its own message."""

    def __init__(self, message: str, cause: str) -> None:
        super().__init__(message)
        self.cause = cause


class Client:
    """One model on one server.

    Threads take turns, since time in the server's own queue would count against the timeout.

    Attributes:
        most_frames: How many pictures a request may have. It falls when the server refuses them.
    """

    def __init__(self, endpoint: Endpoint, model: str | None, timeout: float) -> None:
        self.most_frames = MOST_FRAMES
        self._endpoint, self._named, self._timeout = endpoint, model, timeout
        self._left_out: set[str] = set()
        self._turn = threading.Lock()
        self._openai = openai.OpenAI(
            base_url=endpoint.url,
            api_key="unused",
            default_query=endpoint.query,
            timeout=openai.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
            max_retries=_RETRIES,
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False,
                trust_env=not endpoint.is_loopback,  # Or a proxy would be sent this machine's talk.
                event_hooks={"request": [self._authorize]},
            ),
        )

    @functools.cached_property
    def model(self) -> str:
        """The name that was given, or that of the server's only model."""
        if self._named:
            return self._named
        names = self._call(lambda: [plain(each.id) for each in self._openai.models.list().data])
        if len(names) != 1:
            listed = self._shown(", ".join(sorted(names))) or "none"
            raise UsageError(
                f"{self._endpoint.url}: name its model with --writer_model. It has {listed}."
            )
        return names[0]

    def ask(
        self, prompt: Callable[[bool], str], frames: Sequence[Frame], schema: Mapping[str, Any]
    ) -> Reply:
        """The model's reply. Raises `WriterError`.

        Args:
            prompt: Gives the text, when told whether pictures go with it.
            frames: The most telling first.
            schema: That of the JSON which is wanted.
        """
        model, most = self.model, self.most_frames
        form = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
        while True:
            settings = _SETTINGS | {"response_format": form}
            settings = {name: x for name, x in settings.items() if name not in self._left_out}
            sent = sorted(frames[:most])
            request = functools.partial(self._reply, model, prompt(bool(sent)), sent, settings)
            try:
                reply = self._call(request)
            except _RefusedError as error:
                cause = error.cause.replace("json_schema", "response_format")
                if sent and _OF_CONTEXT.search(cause):
                    if len(sent) == 1:
                        raise
                    most = 1
                elif sent and _OF_PICTURES.search(cause):
                    self._take_fewer_frames(most := int(len(sent) > 1), error)
                elif refused := [name for name in settings if name in cause]:
                    self._left_out.update(refused)
                else:
                    raise
                continue
            if reply.text or not reply.is_cut_off or "max_tokens" not in settings:
                return reply
            self._left_out.add("max_tokens")  # It spent them all on thinking.

    def _take_fewer_frames(self, most: int, refusal: _RefusedError) -> None:
        if not most and self.most_frames:
            log.warning("warning: %s So it is sent no pictures, only words.", refusal)
        self.most_frames = min(self.most_frames, most)

    def _reply(
        self, model: str, text: str, frames: Sequence[Frame], settings: Mapping[str, Any]
    ) -> Reply:
        """There is no system message, since some models' templates refuse one."""
        urls = (f"data:image/jpeg;base64,{base64.b64encode(x.jpeg).decode()}" for x in frames)
        pictures = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
        content: Any = [*pictures, {"type": "text", "text": text}] if pictures else text
        choice = self._openai.chat.completions.create(
            model=model, messages=[{"role": "user", "content": content}], **settings
        ).choices[0]
        written = _THINKING.sub("", choice.message.content or "").strip()
        written = self._endpoint.redacted(written, shortest=_SHORTEST_KEY)
        return Reply(written, choice.finish_reason == "length")

    def _authorize(self, request: Any) -> None:
        """The client makes headers of $OPENAI_ORG_ID and the like, which are for another server."""
        for name in set(request.headers) - _HEADERS:
            del request.headers[name]
        if self._endpoint.authorization:
            request.headers["Authorization"] = self._endpoint.authorization

    def _call(self, request: Callable[[], _Answer]) -> _Answer:
        """The client's own errors are left behind, since they hold the request and the reply."""
        url, cause = self._endpoint.url, ""
        try:
            with self._turn:
                return request()
        except openai.APITimeoutError:
            problem = f"gave no answer in time. --writer_timeout is {self._timeout:g} s."
        except openai.APIConnectionError as error:
            problem = f"cannot be reached ({self._shown(str(error.__cause__))}). Is it running?"
        except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
            # Its message may quote a part of the key.
            problem = f"refused access (status {error.status_code}). Check ${KEY_VARIABLE}."
        except openai.APIStatusError as error:
            said = _message(error.body)
            problem = f"answered with status {error.status_code}: {self._shown(said)}."
            if error.response.is_redirect:
                problem = "redirects, and no redirect is followed. Give the URL that it leads to."
            elif error.status_code in (400, 413, 422, 500):
                cause = said
                problem += " It needs a context of 4,096 tokens." * bool(_OF_CONTEXT.search(said))
        except (openai.OpenAIError, AttributeError, LookupError, TypeError, ValueError):
            problem = "does not answer as an OpenAI-compatible server does."
        raise _RefusedError(f"The writer at {url} {problem}", cause)

    def _shown(self, text: str) -> str:
        return textwrap.shorten(self._endpoint.redacted(plain(text[:10_000])), 300).rstrip(".")


def _message(body: object) -> str:
    if isinstance(body, Mapping):
        return _message(body.get("message") or body.get("error") or body.get("detail"))
    return str(body or "no reason was given")
