"""Web Push: a notification, encrypted for one browser and handed to its push service."""

import logging
import ssl
import time
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp
from attrs import evolve
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from py_vapid import Vapid, b64urlencode
from pywebpush import WebPusher, WebPushException

from threadhost import jsontext
from threadhost.config.editing import replace_file
from threadhost.errors import HostError
from threadhost.frontends.web.saved import Device, Saved, Subscription
from threadhost.jsonvalues import Json

log = logging.getLogger(__name__)

KEY_FILE = "web-push.pem"
KEPT_SECONDS = 24 * 3600
SEND_SECONDS = 20
_LEADS = {"waiting": "Needs you", "failed": "Failed", "completed": "Finished"}


def message_for(notification: Json) -> Json:
    """Short enough for a push, which holds about 4 KB."""
    title = f"{_LEADS[notification['event']]}: {notification['title'][:80] or notification['agent']}"
    return {"title": title, "body": notification["text"][:400], "threadId": notification["threadId"]}


def check(subscription: Subscription) -> None:
    try:
        parts = urlsplit(subscription.endpoint)
        if parts.scheme != "https" or not parts.hostname or parts.username is not None or parts.port == 0:
            raise HostError("invalidParams", "A push endpoint must be an https address.")
        _encrypt(subscription, {})
    except (ValueError, IndexError, WebPushException):
        raise HostError("invalidParams", "The push subscription's address or keys are not valid.") from None


def _encrypt(subscription: Subscription, message: Json) -> bytes:
    pusher = WebPusher({"endpoint": subscription.endpoint, "keys": subscription.keys})
    return bytes(pusher.encode(jsontext.dumps(message))["body"])


class Pusher:
    """Sends under the host's push key, which is made at first use. It logs no endpoint, since that is a key too."""

    def __init__(self, folder: Path, saved: Saved) -> None:
        self._saved = saved
        self._tls = ssl.create_default_context()
        self.last_problem: str | None = None
        file = folder / KEY_FILE
        try:
            if not file.exists():
                (new := Vapid()).generate_keys()
                replace_file(file, new.private_pem())
            self._key = Vapid.from_pem(file.read_bytes())
        except (OSError, ValueError):
            raise HostError("badConfig", f"Cannot use {file}. Delete it, and turn notifications on again.") from None
        self.public_key: str = b64urlencode(
            self._key.public_key.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        )

    async def send(self, device: Device, message: Json, own_url: str) -> str | None:
        """Returns what went wrong, if anything did."""
        if not (subscription := device.push):
            return "This device has no notifications turned on."
        try:
            status = await self._post(subscription, message, own_url)
            problem = None if status < 300 else f"The push service answered HTTP {status}."
        except (aiohttp.ClientError, OSError) as error:
            status, problem = 0, f"The push service could not be reached ({type(error).__name__})."
        if status in (404, 410):
            problem = "The push service has dropped the subscription. Turn notifications on again."
            self._saved.update(device.id, lambda now: evolve(now, push=None) if now.push == subscription else now)
        self.last_problem = problem and f"{device.name}: {problem}"
        if problem:
            log.warning("A push to device %s failed. %s", device.id, problem)
        return problem

    async def _post(self, subscription: Subscription, message: Json, own_url: str) -> int:
        # Apple's service refuses a subject that is not an https address with a real name's form.
        name = urlsplit(own_url).hostname or ""
        subject = f"https://{name if own_url.startswith('https') and '.' in name else 'threadhost.invalid'}"
        audience = f"https://{urlsplit(subscription.endpoint).netloc}"
        claims = {"sub": subject, "aud": audience, "exp": int(time.time()) + 3600}
        headers = self._key.sign(claims) | {
            "TTL": str(KEPT_SECONDS),
            "Urgency": "high",
            "Content-Encoding": "aes128gcm",
        }
        body = _encrypt(subscription, message)
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(SEND_SECONDS), trust_env=True) as session,
            session.post(
                subscription.endpoint, data=body, headers=headers, ssl=self._tls, allow_redirects=False
            ) as reply,
        ):
            return reply.status
