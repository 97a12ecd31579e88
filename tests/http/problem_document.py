def detail_of(response, status):
    """The detail of an RFC 9457 problem document with this status."""
    got, problem, headers = response
    assert (got, headers["Content-Type"]) == (status, "application/problem+json"), problem
    assert problem["status"] == status
    assert all(isinstance(problem[member], str) for member in ("type", "title", "detail"))
    return problem["detail"]
