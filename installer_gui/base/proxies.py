"""The user's proxies, read once for both httpx and uv so that they take the same route."""

import ipaddress
import urllib.request


def proxies(chosen: str | None) -> dict[str, str]:
    """Addresses by scheme (`http`, `https`, `all`), and the exceptions under `no`."""
    if chosen:
        return {"http": chosen, "https": chosen}
    found = urllib.request.getproxies()
    routes = {
        scheme: _with_scheme(found[scheme])
        for scheme in ("http", "https", "all")
        if scheme in found
    }
    return routes | ({"no": found["no"]} if "no" in found else {})


def _with_scheme(address: str) -> str:
    """GNOME writes socks://, and people leave the scheme out."""
    return address.replace("socks://", "socks5://", 1) if "://" in address else f"http://{address}"


def proxy_for(scheme: str, host: str, routes: dict[str, str]) -> str | None:
    exceptions = [entry.strip().lower() for entry in routes.get("no", "").split(",")]
    if any(_covers(entry, host.lower()) for entry in exceptions if entry):
        return None
    return routes.get(scheme) or routes.get("all")


def _covers(entry: str, host: str) -> bool:
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip("[]"), strict=False)
    except ValueError:
        domain = entry.lstrip("*.")
        return entry == "*" or host == domain or host.endswith(f".{domain}")
