"""Other people's implementations, for the tests to be judged by: an SMTP server and a verifier."""

import asyncio
import email
import email.policy
import json
import ssl
import subprocess
import sys
import tempfile

from aiosmtpd.smtp import SMTP, AuthResult, Envelope, LoginPassword, Session
from standardwebhooks.webhooks import Webhook


class Printer:
    """Prints each message as a line of JSON. Some recipients' names ask for a refusal."""

    def __init__(self) -> None:
        self.has_deferred = False

    async def handle_DATA(self, _: SMTP, session: Session, envelope: Envelope) -> str:
        if "unknown@example.test" in envelope.rcpt_tos:
            return "550 No such mailbox"
        if "busy@example.test" in envelope.rcpt_tos and not self.has_deferred:
            self.has_deferred = True
            return "451 Try again later"
        message = email.message_from_bytes(
            envelope.original_content or b"", policy=email.policy.default
        )
        parts = {
            part.get_content_type(): part.get_content()
            for part in message.walk()
            if not part.is_multipart()
        }
        received = {
            "recipients": envelope.rcpt_tos,
            "signed_in": bool(session.authenticated),
            "headers": {name.lower(): str(value) for name, value in message.items()},
        }
        print(json.dumps(received | parts), flush=True)
        return "250 OK"


def authenticate(
    _server: SMTP,
    _session: Session,
    _envelope: Envelope,
    _mechanism: str,
    login: object,
) -> AuthResult:
    return AuthResult(
        success=login == LoginPassword(b"sender", b"p@ss/word"), handled=False
    )


def self_signed() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.TemporaryDirectory() as folder:
        make = "openssl req -x509 -nodes -subj /CN=mail.test -newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout key -out cert"
        subprocess.run(make.split(), cwd=folder, check=True, capture_output=True)
        context.load_cert_chain(f"{folder}/cert", f"{folder}/key")
    return context


async def serve_mail() -> None:
    """Prints a port that offers STARTTLS and one that starts with TLS, and runs until input ends."""
    loop, printer, tls = asyncio.get_running_loop(), Printer(), self_signed()

    def smtp(starttls: ssl.SSLContext | None) -> SMTP:
        return SMTP(
            printer,
            hostname="mail.test",
            tls_context=starttls,
            authenticator=authenticate,
            auth_require_tls=bool(starttls),
        )

    servers = [
        await loop.create_server(lambda: smtp(tls), "127.0.0.1", 0),
        await loop.create_server(lambda: smtp(None), "127.0.0.1", 0, ssl=tls),
    ]
    print(
        json.dumps([server.sockets[0].getsockname()[1] for server in servers]),
        flush=True,
    )
    await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    if sys.argv[1] == "smtp":
        asyncio.run(serve_mail())
    else:
        secret, headers, body = sys.argv[2:]
        Webhook(secret).verify(body, json.loads(headers))
