import ssl
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from driftkit.fetch import FetchFailed
from support.crawling import crawl, scope
from support.site import Site


def test_an_unknown_certificate_fails_at_once_with_its_cause(tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=127.0.0.1")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (tmp_path / "tls.pem").write_bytes(private + builder.sign(key, hashes.SHA256()).public_bytes(pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "tls.pem")
    site = Site({"/a": "<li>1"})
    site._server.socket = context.wrap_socket(site._server.socket, server_side=True)
    with site, pytest.raises(FetchFailed, match=r"failed the TLS check.*self.signed"):
        crawl(tmp_path, scope(site.origin.replace("http", "https")), {"start": "/a"})
    assert site.requests == []
