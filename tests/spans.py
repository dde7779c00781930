"""Spans in OTLP's JSON."""

import json

TRACE = "5b8efff798038103d269b633813fc60c"
QUESTION, REPLY, DOCUMENT = "What does entry cost?", "It costs $4.", "Entry costs $4 on weekdays."


def any_value(value):
    if isinstance(value, list):
        return {"arrayValue": {"values": [any_value(member) for member in value]}}
    if isinstance(value, dict):
        return {"kvlistValue": {"values": pairs(value)}}
    return {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}


def pairs(attributes):
    return [{"key": name, "value": any_value(value)} for name, value in attributes.items()]


def span(number, attributes=None, *, parent=1, during=None, trace=TRACE, **fields):
    """Span 1 is the root, and lasts throughout. The others follow each other."""
    start, end = during or ((0, 1000) if number == 1 else (number * 10, number * 10 + 5))
    return {
        "traceId": trace,
        "spanId": f"{number:016x}",
        "parentSpanId": "" if number == 1 else f"{parent:016x}",
        "startTimeUnixNano": str(start),
        "endTimeUnixNano": end,
        "attributes": pairs(attributes or {}),
        **fields,
    }


def message(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def chat(question=QUESTION, reply=REPLY, *, before=(), write=json.dumps):
    """An LLM call in the GenAI conventions."""
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": write([*before, message("user", question)]),
        "gen_ai.output.messages": write([message("assistant", reply)]),
    }


def retrieval(*documents, kind="RETRIEVER", name="retrieval.documents"):
    """In OpenInference's."""
    texts = {f"{name}.{at}.document.content": text for at, text in enumerate(documents)}
    return {"openinference.span.kind": kind, **texts}
