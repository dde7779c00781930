"""The named numbers from which a Fit tells how likely a draft is to be right."""

SIGNALS = {}


def search_evidence(best, retrievals, passages):
    c = sorted((hit.cosine for hit in retrievals), reverse=True) + [0.0]
    return {"best_cosine": c[0], "cosine_margin": c[0] - c[1]}


def answer_evidence(question, kind, best, readings, index, judge):
    return {
        "reader_lead": best.lead,
        "passage_relevance": best.relevance,
        "sentence_relevance": judge(best.quote),
    }
