import pytest


@pytest.mark.parametrize("server", ["mcp", "openenv"])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--task", "reshedule"], "did you mean 'reschedule'"),
        (["--ambiguity", "vague"], "unknown ambiguity level"),
        (["-o", "-"], "not to standard output"),
    ],
)
def test_bad_options_stop_a_server_before_it_starts(cli, server, options, message):
    done = cli("serve", server, *options, stdin="")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
