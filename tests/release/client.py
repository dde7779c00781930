"""An app written against the REST API of the released commit. It must never need changing."""

import httpx

FEE = "How much does entry to the museum cost?"


def use(url, keys):
    """Call the routes, and return the replies by name. `keys` holds an auditor's by project."""

    def call(project, route, body=None, status=200, **headers):
        response = httpx.request(
            "GET" if body is None else "POST",
            f"{url.rstrip('/')}/api/v1/projects/{project}/{route}",
            json=body,
            headers={"Authorization": f"Bearer {keys[project]}", **headers},
            timeout=300,
        )
        assert response.status_code == status, (route, response.text)
        return response.json()

    once = {"Idempotency-Key": "first"}
    item = {"question": "What is 6 times 7?", "answer": "42", "confidence": 0.99}
    sourced = {"answer": "Entry costs $9.", "sources": ["Entry costs $4."], "samples": ["$9"]}
    replies = {
        "asked": call("museum", "ask", {"question": FEE, "tags": {"desk": "north"}}),
        "refused": call("museum", "ask", {"question": "Who won the 1954 World Cup?"}),
        "gated": call("bot", "gate", item, **once),
        "repeated": call("bot", "gate", item, **once),
        "batch": call("bot", "gate", [item | {"confidence": 0.05}, item | sourced]),
        "classified": call("tickets", "gate", {"probabilities": {"bill": 0.98, "bug": 0.02}}),
        "baseline": call("inbox", "gate", {"text": "Please refund the invoice"}),
        "problem": call("bot", "gate", {"answer": "42"}, status=400),
        "documents": call("museum", "documents"),
        "policy": call("bot", "policy"),
        "page": call("bot", "decisions?limit=1&origin=import"),
    }
    decision = f"decisions/{replies['gated']['id']}"
    replies["verdict"] = call("bot", f"{decision}/verdicts", {"verdict": "correct"}, status=201)
    replies["judged"] = call("bot", decision)
    replies["erased"] = call("bot", "erase", {"subject": "bob"})
    return replies
