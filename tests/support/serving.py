"""`threadhost serve` as a test sees it, and certificates for it."""

import datetime
import ipaddress
import json
import subprocess
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from support.host import Host
from support.peer import Json
from support.waiting import PATIENCE, until


class Serve:
    def __init__(self, host: Host, *arguments: str, **env: str) -> None:
        host.expect_client()
        self._output = host.root / f"serve-{len(host.served)}.txt"
        with self._output.open("wb") as output:
            command = [host.program, "serve", *arguments]
            self.process = subprocess.Popen(command, env=host.env | env, cwd=host.workspace, stderr=output)
        host.served.append(self.process)

    @property
    def said(self) -> str:
        return self._output.read_text()

    def says(self, words: str) -> str:
        """The rest of the first line that has them."""
        until(lambda: words in self.said or self.process.poll() is not None, f"serve to say {words!r}")
        assert words in self.said
        return self.said.partition(words)[2].splitlines()[0].strip()

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait(PATIENCE)


def status(host: Host) -> Json:
    return json.loads(host.cli("status", "--json").stdout)


def files_holding(host: Host, secret: str) -> list[str]:
    return [file.name for file in host.root.rglob("*") if file.is_file() and secret.encode() in file.read_bytes()]


def certificate(folder: Path) -> tuple[str, str]:
    """The files of a self-signed certificate for 127.0.0.1, and of its key."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name.from_rfc4514_string("CN=test")
    day = datetime.timedelta(days=1)
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    (folder / "cert.pem").write_bytes(signed.public_bytes(pem))
    (folder / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return str(folder / "cert.pem"), str(folder / "key.pem")
