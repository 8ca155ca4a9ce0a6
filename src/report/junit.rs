//! JUnit XML, with a test case for each capture.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::{Item, items, stray_items};
use crate::check::replay::Outcome;
use crate::check::rules::Severity;
use crate::text;

pub fn render(outcome: &Outcome) -> String {
    with_cases(outcome, None, [])
}

/// The answer is the name of the whole report, which viewers show first.
pub(super) fn with_cases(
    outcome: &Outcome,
    answer: Option<String>,
    more: impl IntoIterator<Item = TestCase>,
) -> String {
    let mut suite = TestSuite::new("conform");
    for checked in &outcome.captures {
        let name = checked.capture.path().to_string_lossy();
        suite.add_test_case(case(&name, &items(outcome, checked), outcome.fails(checked)));
    }
    suite.add_test_cases(stray_items(outcome).map(|item| case(&item.file.clone(), &[item], outcome.is_strict)));
    suite.add_test_cases(outcome.troubles.iter().map(|it| trouble(it)).chain(more));
    for skipped in &outcome.skipped {
        let mut status = TestCaseStatus::skipped();
        status.set_message(&*text::one_line(&skipped.reason.to_string()));
        suite.add_test_case(named(&skipped.scenario, status));
    }
    for rule in outcome.unchecked_rules() {
        let mut status = TestCaseStatus::skipped();
        status.set_message("not checked: the client does not show what this rule judges");
        suite.add_test_case(named(rule, status));
    }
    let mut report = Report::new(answer.unwrap_or("conform".into()));
    report.add_test_suite(suite);
    report.to_string().unwrap_or_default()
}

pub(super) fn trouble(trouble: &str) -> TestCase {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
    status.set_message(&*text::printable(trouble));
    named(trouble.split(": ").next().unwrap_or(trouble), status)
}

fn named(name: &str, status: TestCaseStatus) -> TestCase {
    let mut case = TestCase::new(&*text::one_line(name), status);
    case.set_classname("conform");
    case
}

pub(super) fn case(name: &str, items: &[Item], fails: bool) -> TestCase {
    let described = |item: &Item| {
        let line = item.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line}: {}[{}]: {}\n", item.file, item.severity, item.title, item.message.trim_end())
    };
    let details = text::printable(&items.iter().map(described).collect::<String>()).into_owned();
    let worst = items.iter().find(|item| item.severity == Severity::Error).or(items.first());
    let Some(worst) = worst.filter(|_| fails) else {
        let mut case = named(name, TestCaseStatus::success());
        if !details.is_empty() {
            case.set_system_out(details);
        }
        return case;
    };
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
    let message = text::one_line(worst.message.lines().next().unwrap_or(""));
    status.set_type(worst.title).set_message(&*message).set_description(details);
    named(name, status)
}
