"""Running the service until it is stopped."""

import uvicorn

from vtg_tf import sockets
from vtg_tf.progress import log
from vtg_tf.serving import signatures
from vtg_tf.serving.frames import sample_pictures
from vtg_tf.serving.local import LocalSource
from vtg_tf.serving.model import Model
from vtg_tf.web.app import create_app
from vtg_tf.web.settings import Settings

_GRACE_SECONDS = 20  # For requests in flight. Docker and Kubernetes are told to wait 30.


def serve(model: Model, settings: Settings) -> None:
    """Loads the models, prints the address, and serves until interrupted."""
    with sockets.bind(settings.host, settings.port) as listener:
        if isinstance(model.source, LocalSource):
            _warm_up(model)
        config = uvicorn.Config(
            create_app(model, settings),
            log_level="warning",
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        sockets.listen(listener, settings.host)
        if not sockets.is_loopback(settings.host) and settings.token is None:
            log.warning(
                "note: Anyone who can reach this address can use it. --token prevents that."
            )
        log.info("Uploads may have %g MB. Ctrl-C stops the server.", settings.max_upload_mb)
        uvicorn.Server(config).run([listener])


def _warm_up(model: Model) -> None:
    """Runs everything once, so that a fault shows now, and the first request is not slow."""
    log.info("Loading the models.")
    for writer in model.predictors():
        writer.predict(signatures.sample_videos(writer.card.width)[0])
        if writer.card.reads_videos:
            network = model.source.network(
                str(writer.card.backbone), writer.card.preprocessing.version
            )
            network(sample_pictures(network.views))
        else:
            log.warning("warning: %s: its backbone is unknown, so it takes only features.", writer)
