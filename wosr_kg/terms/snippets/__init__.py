"""Search engines that answer a phrase with snippets: embedded, OpenSearch and SearXNG."""
