"""`pi-web-research doctor`."""

from typing import Annotated

import typer

from pi_web_research.cli.config.printing import print_status, say


def doctor(
    check: Annotated[
        bool, typer.Option("--check", help="Also try each part with a real request.")
    ] = False,
) -> None:
    """Show what a run would use and why. Exit with 1 if something is wrong."""
    from pi_web_research.cli.config.checks import check_all, check_browser
    from pi_web_research.cli.config.diagnosis import diagnose
    from pi_web_research.cli.config.stored import ask_researcher

    findings = diagnose()
    print_status(findings)
    if check:
        say([""])
        outcomes = ask_researcher(check_all) + check_browser()
        print_status(outcomes)
        # A classifier that answers now is no problem, even if its last saved test failed.
        retried = any(outcome.text.startswith("✓ classifier") for outcome in outcomes)
        findings = [f for f in findings if not (retried and f.subject == "Classifier")] + outcomes
    raise typer.Exit(1 if any(finding.problem for finding in findings) else 0)
