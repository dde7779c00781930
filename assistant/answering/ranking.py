from assistant.search.ranking import content_digest as content_digest
