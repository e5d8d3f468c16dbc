"""Whose certificates to trust, decided once for both httpx and uv."""

import os
import sys

_SYSTEM_STORES = (
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/pki/tls/cert.pem",
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
)


def has_system_certificates() -> bool:
    """A minimal Linux has none. Then Mozilla's serve, which both programs carry."""
    return sys.platform != "linux" or any(map(os.path.exists, _SYSTEM_STORES))
