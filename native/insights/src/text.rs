//! The report for a terminal.

use crate::bottlenecks::Thresholds;
use crate::model::{Function, Insights, Ranked, State, Step};
use std::cmp::Reverse;

/// The whole report, with at most `top` rows in each list.
pub fn report(insights: &Insights, top: usize) -> String {
    let sections = [
        summary(insights),
        failures(insights, top),
        critical_path(insights, top),
        idle(insights),
        slowest_nodes(insights, top),
        tiers(insights),
        isolated(insights),
        statistics(insights, top),
        inlinees(insights, top),
        headers(insights, top),
        templates(insights, top),
        generated_functions(insights, top),
        notes(insights),
    ];
    sections
        .into_iter()
        .filter(|section| !section.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn bottlenecks(insights: &Insights, thresholds: Thresholds) -> String {
    let found = insights.bottlenecks(thresholds);
    let rule = format!(
        "at least {} s and over {}% of its compiler call",
        thresholds.seconds, thresholds.percent
    );
    let mut text = match found.len() {
        0 if insights.functions.is_empty() && !insights.is_complete() => String::new(),
        0 => format!("No function took {rule}.\n"),
        _ => {
            let rows = found
                .iter()
                .map(|found| function_row(found.function, if found.starred { " *" } else { "" }));
            table(
                &format!("Bottlenecks: each took {rule}"),
                FUNCTION_COLUMNS,
                rows,
            )
        }
    };
    if found.iter().any(|found| found.starred) {
        text += &format!(
            "* inlining added {} instructions or more\n",
            thresholds.inlined
        );
    }
    text + &notes(insights)
}

fn summary(insights: &Insights) -> String {
    let title = format!(
        "The build {} after {} on {} {}, and used {} of a memory budget of {}.",
        insights.outcome,
        time(insights.seconds),
        insights.cores,
        if insights.cores == 1 { "core" } else { "cores" },
        megabytes(insights.memory_peak),
        megabytes(insights.memory_budget),
    );
    let rows = insights.kinds.iter().map(|kind| {
        let [ran, cached, failed, skipped] =
            [kind.ran, kind.cached, kind.failed, kind.skipped].map(|count| count.to_string());
        let name = if kind.kind.is_empty() {
            "node"
        } else {
            &kind.kind
        };
        [
            name.into(),
            ran,
            time(kind.seconds),
            cached,
            time(kind.cached_seconds),
            failed,
            skipped,
        ]
    });
    table(
        &title,
        [
            "kind",
            ">ran",
            ">time",
            ">cached",
            ">time saved",
            ">failed",
            ">skipped",
        ],
        rows,
    )
}

fn failures(insights: &Insights, top: usize) -> String {
    let failed = || {
        insights
            .nodes
            .iter()
            .filter(|node| node.state == State::Failed)
    };
    let title = match failed().count() {
        count if count > top => format!("What failed ({top} of {count} nodes)"),
        _ => "What failed".into(),
    };
    let row = |node: &Step| [time(node.seconds), node.name.to_string()];
    table(&title, [">time", "node"], failed().take(top).map(row))
}

fn critical_path(insights: &Insights, top: usize) -> String {
    let mut steps: Vec<_> = insights
        .critical_path
        .iter()
        .map(|&place| &insights.nodes[place])
        .collect();
    let total = steps.iter().fold(0.0, |total, step| total + step.seconds);
    let mut title = format!(
        "Critical path: {}, {} of the build",
        time(total),
        percent(total / insights.seconds)
    );
    if steps.len() > top {
        title += &format!(" (the slowest {top} of its {} nodes)", steps.len());
        steps.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        steps.truncate(top);
        steps.sort_by(|a, b| {
            a.start
                .unwrap_or_default()
                .total_cmp(&b.start.unwrap_or_default())
        });
    }
    let row = |step: &Step| {
        [
            time(step.start.unwrap_or_default()),
            time(step.seconds),
            step.name.to_string(),
        ]
    };
    table(
        &title,
        [">start", ">time", "node"],
        steps.into_iter().map(row),
    )
}

fn idle(insights: &Insights) -> String {
    let available = insights.seconds * insights.cores as f64;
    let rows = insights.idle.iter().map(|idle| {
        [
            time(idle.core_seconds),
            percent(idle.core_seconds / available),
            format!("{}: {}", idle.cause, idle.explanation),
        ]
    });
    table("Idle cores", [">core time", ">share", "cause"], rows)
}

fn slowest_nodes(insights: &Insights, top: usize) -> String {
    let mut nodes: Vec<_> = insights
        .nodes
        .iter()
        .filter(|node| node.state != State::Skipped)
        .collect();
    nodes.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    let row = |node: &Step| {
        let state = match (node.state, node.batch) {
            (State::Ran, batch @ 2..) => format!("ran in a batch of {batch}"),
            (state, _) => state.word().into(),
        };
        let [functions, rest] = node
            .function_share
            .map_or_else(Default::default, |share| [share, 1.0 - share].map(percent));
        let memory = if node.memory > 0 {
            megabytes(node.memory)
        } else {
            String::new()
        };
        [
            time(node.seconds),
            memory,
            functions,
            rest,
            state,
            node.name.to_string(),
        ]
    };
    let columns = [">time", ">memory", ">functions", ">rest", "state", "node"];
    table(
        "Slowest nodes",
        columns,
        nodes.into_iter().take(top).map(row),
    )
}

fn tiers(insights: &Insights) -> String {
    let rows = insights.tiers.iter();
    table(
        "Tiers: fast is Cranelift, and full is the C compiler",
        [">functions", "tier", "reason"],
        rows.map(|it| [it.functions.to_string(), it.tier.into(), it.reason.into()]),
    )
}

fn isolated(insights: &Insights) -> String {
    let rows = insights.isolated.iter().map(|huge| {
        [
            huge.size.to_string(),
            format!("{}.{}", huge.package, huge.name),
            huge.source.clone(),
        ]
    });
    table(
        "Isolated: past --huge-threshold, so compiled alone in the fast tier",
        [">size", "function", "source"],
        rows,
    )
}

const FUNCTION_COLUMNS: [&str; 9] = [
    ">time", ">of call", ">size", ">inlined", "function", "source", "unit", "tier", "remark",
];

fn function_row(function: &Function, star: &str) -> [String; 9] {
    let remarks = [
        (function.cached, "cached"),
        (function.isolated, "isolated"),
        (function.copy, "copy"),
    ];
    let remarks: Vec<_> = remarks
        .into_iter()
        .filter(|remark| remark.0)
        .map(|remark| remark.1)
        .collect();
    [
        time(function.seconds),
        percent(function.share),
        function.size.to_string(),
        function.inlined.to_string(),
        function.label() + star,
        function.source.clone(),
        function.unit.to_string(),
        function.tier.clone(),
        remarks.join(", "),
    ]
}

fn statistics(insights: &Insights, top: usize) -> String {
    let profiled = insights
        .nodes
        .iter()
        .filter_map(|node| Some((node.seconds * node.function_share?, node.seconds)));
    let (functions, all) = profiled.fold((0.0, 0.0), |sum, node| (sum.0 + node.0, sum.1 + node.1));
    let title = format!(
        "Functions: {} of compile time; the other {} is start-up, parsing and work on whole units",
        percent(functions / all),
        percent(1.0 - functions / all),
    );
    table(
        &title,
        FUNCTION_COLUMNS,
        insights
            .functions
            .iter()
            .take(top)
            .map(|function| function_row(function, "")),
    )
}

fn inlinees(insights: &Insights, top: usize) -> String {
    let mut callers: Vec<_> = insights
        .functions
        .iter()
        .filter(|function| function.inlined > 0)
        .collect();
    callers.sort_by_key(|function| Reverse(function.inlined));
    let rows = callers.into_iter().take(top).flat_map(|caller| {
        let total = [
            caller.inlined.to_string(),
            String::new(),
            caller.label(),
            caller.unit.to_string(),
        ];
        let parts = caller.inlinees.iter().take(top);
        let parts = parts.map(|part| {
            [
                part.size.to_string(),
                part.count.to_string(),
                format!("  {}", part.name),
                String::new(),
            ]
        });
        [total].into_iter().chain(parts)
    });
    table(
        "Inlinees",
        [
            ">size",
            ">times",
            "function, and what was inlined into it",
            "unit",
        ],
        rows,
    )
}

fn headers(insights: &Insights, top: usize) -> String {
    let traces = &insights.time_traces;
    let title = format!(
        "Headers, each with all that it includes: -ftime-trace covers {} in {} of the compiles",
        time(traces.seconds),
        traces.compiles,
    );
    ranking(insights, &title, "header", &traces.headers, top)
}

fn templates(insights: &Insights, top: usize) -> String {
    let title = "Template instantiations, each with those that it sets off";
    ranking(
        insights,
        title,
        "template",
        &insights.time_traces.templates,
        top,
    )
}

fn generated_functions(insights: &Insights, top: usize) -> String {
    let title = "Functions, by the time to optimise them and generate their code";
    ranking(
        insights,
        title,
        "function",
        &insights.time_traces.functions,
        top,
    )
}

fn ranking(insights: &Insights, title: &str, heading: &str, list: &[Ranked], top: usize) -> String {
    let row = |item: &Ranked| {
        [
            time(item.seconds),
            percent(item.seconds / insights.time_traces.seconds),
            item.compiles.to_string(),
            time(item.seconds / item.compiles as f64),
            time(item.own_seconds),
            item.name.clone(),
        ]
    };
    let columns = [">in all", ">share", ">compiles", ">each", ">own", heading];
    table(title, columns, list.iter().take(top).map(row))
}

/// What is missing from the report, a line each.
pub fn notes(insights: &Insights) -> String {
    insights
        .notes
        .iter()
        .map(|note| format!("{note}\n"))
        .collect()
}

/// Nothing if there are no rows. A heading that starts with `>` is of a column set to the right,
/// and a column that is empty in every row is left out.
fn table<const N: usize>(
    title: &str,
    headings: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    // A control character in a name would break the table, or drive the terminal.
    let mut rows: Vec<_> = rows
        .map(|row| row.map(|cell| cell.replace(char::is_control, "\u{fffd}")))
        .collect();
    if rows.is_empty() {
        return String::new();
    }
    let columns: Vec<_> = (0..N)
        .filter(|&column| rows.iter().any(|row| !row[column].is_empty()))
        .collect();
    rows.insert(
        0,
        headings.map(|heading| heading.trim_start_matches('>').into()),
    );
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    });
    let mut text = format!("{title}\n");
    for row in &rows {
        let mut line = String::new();
        for &column in &columns {
            let (cell, padding) = (
                &row[column],
                " ".repeat(widths[column] - row[column].chars().count()),
            );
            line += &if headings[column].starts_with('>') {
                format!("  {padding}{cell}")
            } else {
                format!("  {cell}{padding}")
            };
        }
        text += line.trim_end();
        text.push('\n');
    }
    text
}

fn time(seconds: f64) -> String {
    if seconds < 1.0 {
        format!("{:.1} ms", seconds * 1e3)
    } else {
        format!("{seconds:.2} s")
    }
}

fn percent(share: f64) -> String {
    format!(
        "{:.0}%",
        if share.is_finite() {
            share * 100.0
        } else {
            0.0
        }
    )
}

fn megabytes(bytes: u64) -> String {
    format!("{} MB", bytes.div_ceil(1 << 20))
}
