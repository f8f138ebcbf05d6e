//! The report: its figures, its controls, and text that must stay text.

mod browser;

use browser::Browser;
use serde_json::json;

use crate::support::{Scratch, files_under, number};

/// Markup, template syntax and a formula, in a form that can also be a folder's name.
const HOSTILE: &str = "=1+<img src=x onerror=hacked=1>{{ 7*191 }}&amp;";
const DOWN: (&str, u32) = ("ArrowDown", 40);

/// A study with every section, and hostile text in every place that the report shows.
fn whole_study() -> Scratch {
    let text = format!(
        r#"name = '</title></script>{HOSTILE}'
        personas.file = 'people.csv'
        estimate.max_iterations = 300
        populations = [{{ name = 'people', model = 'mock/people' }}, {{ name = '{HOSTILE}', model = 'mock/eager' }}, {{ name = 'slow', model = 'mock/cautious' }}]
        judges = [{{ name = '{HOSTILE}', model = 'mock/people' }}]
        audit = {{ populations = ['slow'], arms = [], custom = [{{ name = '{HOSTILE}', question = 'Well?' }}] }}
        [experiment]
        scenario = '</pre></script><script>hacked=1</script>'
        none = 'None.'
        tasks = 10
        alternatives = 3
        social = {{ name = 'peers', levels = [0.1, 0.5, 0.9] }}
        attributes = [{{ name = '@{HOSTILE}', levels = ['{HOSTILE}', 'plain'] }}]
        [diffusion]
        networks = [{{ name = '{HOSTILE}', generator = 'clustered', nodes = 60, count = 2 }}]
        seeding = ['random', 'degree']
        seed_share = 0.1
        replicates = 5
        [society]
        population = 'slow'
        network = {{ generator = 'clustered', nodes = 40 }}
        seed_share = 0.3
        rounds = 4
        shocks = [{{ round = 3, text = '</script>{HOSTILE}' }}]
        questions = [{{ text = '{HOSTILE}', rounds = [0, 4] }}]
        arms = [{{ name = '{HOSTILE}', feed = 'hot' }}]"#
    );
    let scratch = Scratch::with_study(&text);
    let people: String = (0..40)
        .map(|row| format!("-{HOSTILE}{row},{}\n", [HOSTILE, "plain"][row % 2]))
        .collect();
    scratch.write("people.csv", format!("id,kind\n{people}"));
    scratch.run("run study.toml").ok();
    scratch
}

#[test]
fn every_figure_is_saved_with_its_data_and_hostile_text_stays_text() {
    let scratch = whole_study();
    let files = files_under(&scratch.path("out"));
    let of_kind = |kind: &'static str| {
        files
            .iter()
            .filter(move |path| path.extension().is_some_and(|own| own == kind))
    };
    assert_eq!(
        of_kind("svg")
            .filter(|path| path.with_extension("csv").exists())
            .count(),
        13
    );
    for path in of_kind("svg").chain(of_kind("html")) {
        let text = std::fs::read_to_string(path).unwrap();
        assert!(
            !text.contains("<img") && !text.contains("<script>hacked") && !text.contains("1337}"),
            "{}",
            path.display()
        );
        assert!(
            text.contains("mock"),
            "{} must say that it rests on a mock",
            path.display()
        );
    }
    for path in of_kind("svg") {
        let text = std::fs::read_to_string(path).unwrap();
        let mut reader = quick_xml::Reader::from_str(&text);
        while reader.read_event().unwrap() != quick_xml::events::Event::Eof {}
    }
    for path in of_kind("csv") {
        for record in csv::ReaderBuilder::new()
            .has_headers(false)
            .from_path(path)
            .unwrap()
            .records()
        {
            let is_formula =
                |cell: &str| cell.starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
            assert!(
                !record.unwrap().iter().any(is_formula),
                "{}",
                path.display()
            );
        }
    }
    assert!(
        scratch
            .read("out/figures/thresholds.svg")
            .contains("=1+&lt;img src=x onerror=hacked=1&gt;{{ 7*191 }}&amp;amp;")
    );
    let drawn: f64 = scratch.rows("out/figures/finding.csv")[0]["mean"]
        .parse()
        .unwrap();
    assert!(
        (drawn
            - number(
                &scratch.json("out/summary.json"),
                "/populations/people/mean_threshold/mean"
            ))
        .abs()
            < 1e-6
    );
}

#[test]
#[ignore = "needs Chromium"]
fn browser_controls_work_by_keyboard_with_no_error_and_no_request() {
    let scratch = whole_study();
    let mut page = Browser::open(&scratch.path("out/report.html"));
    assert_eq!(
        page.eval("document.querySelector('h1').textContent"),
        format!("</title></script>{HOSTILE}")
    );
    // With nothing picked, the script draws what the saved figure shows.
    let points = |selector: &str| {
        format!(
            "document.querySelector('{selector} [data-line]').getAttribute('d').match(/[\\d.]+/g).map(Number)"
        )
    };
    let (live, saved) = (points("[data-plot=adoption]"), points("#figure-adoption"));
    assert_eq!(
        page.eval(&format!(
            "{live}.every((own, place) => Math.abs(own - {saved}[place]) < 0.3)"
        )),
        true
    );

    for (control, key, shown) in [
        ("product", DOWN, "[data-plot=adoption]"),
        ("seeding", DOWN, "[data-plot=adoption]"),
        ("network", DOWN, "[data-plot=adoption]"),
        ("share", DOWN, "[data-plot=rounds]"),
        (
            "agents-round",
            ("Home", 36),
            "#cascade .option:not([hidden])",
        ),
        ("agents", DOWN, "#cascade .option:not([hidden])"),
        ("compared", DOWN, "#comparisons .option:not([hidden])"),
        ("town-round", ("Home", 36), "#figure-society-network"),
        ("agent", DOWN, "#diary"),
        ("turn", DOWN, "#diary"),
    ] {
        let look = format!("document.querySelector('{shown}').innerHTML");
        let before = page.eval(&look);
        page.press(control, key);
        assert_ne!(page.eval(&look), before, "`{control}` changes nothing");
    }
    assert_eq!(
        page.eval("document.querySelector('#cascade [data-tally]').textContent"),
        "6 of 60 have adopted"
    );
    page.eval("document.querySelector('#cascade button').click()");
    let paper = "getComputedStyle(document.body).backgroundColor";
    let light = page.eval(paper);
    page.press("theme", ("Enter", 13));
    assert_ne!(page.eval(paper), light);

    page.call(
        "Emulation.setDeviceMetricsOverride",
        json!({"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": false}),
    );
    assert_eq!(
        page.eval("document.documentElement.scrollWidth <= 360"),
        true
    );
    assert_eq!(
        page.eval("typeof hacked + document.images.length"),
        "undefined0"
    );
    assert_eq!(page.complaints(), Vec::<&serde_json::Value>::new());
}
