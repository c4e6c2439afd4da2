"""A mail server for tests. It prints its port, keeps each mail as a file, and ends when its input does."""

import asyncio
import base64
import json
import logging
import os
import ssl
import sys
import warnings

from aiosmtpd.smtp import SMTP, AuthResult

folder, security = sys.argv[1:]
logging.disable(logging.CRITICAL)
warnings.simplefilter("ignore")


class Handler:
    count = 0

    async def auth_XOAUTH2(self, server, args):
        given = base64.b64decode(args[1]) if len(args) > 1 else await server.challenge_auth("")
        good = given.startswith(b"user=belfry@example.com\x01auth=Bearer good") and given.endswith(b"\x01\x01")
        return AuthResult(success=good, handled=False)

    async def handle_DATA(self, server, session, envelope):
        self.count += 1
        path = os.path.join(folder, "%05d" % self.count)
        with open(path, "wb") as file:
            file.write(json.dumps(envelope.rcpt_tos).encode() + b"\n" + envelope.original_content)
        os.rename(path, path + ".mail")
        return "250 taken"


def check_password(server, session, envelope, mechanism, login):
    return AuthResult(success=(login.login, login.password) == (b"belfry@example.com", b"mail-password"), handled=False)


async def main():
    context = None
    if security == "starttls":
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(os.path.join(folder, "cert.pem"), os.path.join(folder, "key.pem"))
    handler = Handler()
    encrypted = context is not None

    def converse():
        return SMTP(
            handler,
            hostname="localhost",
            tls_context=context,
            require_starttls=encrypted,
            auth_require_tls=encrypted,
            auth_required=True,
            authenticator=check_password,
        )

    loop = asyncio.get_running_loop()
    server = await loop.create_server(converse, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await loop.run_in_executor(None, sys.stdin.read)


asyncio.run(main())
