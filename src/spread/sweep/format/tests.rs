use super::*;
use crate::support::files::json;

#[test]
fn the_default_settings_are_hashed_as_this_text() {
    assert_eq!(
        json(&DiffusionSettingsV1::from(&DiffusionSettings::default())),
        concat!(
            r#"{"baseline":null,"agent_shares":[0.0,0.2,0.4,0.6,0.8,1.0],"seeding":["random"],"#,
            r#""thresholds":"draws","replicates":20,"seed_share":[0.01],"placement":["random"],"#,
            r#""agent_weight":[1.0],"disclosed_share":[1.0],"rewiring":[0.0],"#,
            r#""rule":["threshold"]}"#,
        )
    );
}

#[test]
fn every_other_setting_is_hashed_as_this_text() {
    let table = r#"
        baseline = "people"
        networks = ["ties.csv"]
        products = "products.csv"
        agent_shares = 0.5
        seeding = ["degree", "low-threshold", "susceptibility"]
        thresholds = "point"
        replicates = 3
        seed_share = 0.1
        placement = ["hubs", "periphery", "cluster"]
        agent_weight = 0.2
        disclosed_share = 0.3
        rewiring = 0.4
        rule = "logit"
    "#;
    let settings: DiffusionSettings = toml::from_str(table).unwrap();

    assert_eq!(
        json(&DiffusionSettingsV1::from(&settings)),
        concat!(
            r#"{"baseline":"people","agent_shares":[0.5],"#,
            r#""seeding":["degree","low-threshold","susceptibility"],"thresholds":"point","#,
            r#""replicates":3,"seed_share":[0.1],"placement":["hubs","periphery","cluster"],"#,
            r#""agent_weight":[0.2],"disclosed_share":[0.3],"rewiring":[0.4],"rule":["logit"]}"#,
        )
    );
}

#[test]
fn a_saved_sweep_is_written_as_it_was_read() {
    let text = concat!(
        r#"{"format":1,"stamp":"abc","baseline":"people","cascades":6,"networks":[],"cells":[{"#,
        r#""population":"agents","agent_share":1.0,"seeding":"degree","seed_share":0.1,"#,
        r#""placement":"hubs","agent_weight":0.2,"disclosed_share":0.3,"rewiring":0.4,"#,
        r#""rule":"logit","adoption":{"mean":0.5,"low":0.4,"high":0.6},"#,
        r#""amplification":{"mean":2.0,"low":1.0,"high":3.0},"people_adoption":null,"#,
        r#""people_amplification":null}],"curves":[[[0.1,0.5]]],"detail":[[[[500,400,600]]]]}"#,
    );
    let stored: SpreadV1 = serde_json::from_str(text).unwrap();

    assert_eq!(json(&SpreadV1::from(&Spread::from(stored))), text);
}

#[test]
fn a_shard_starts_with_this_header() {
    let shard = Shard::new(2, 8).unwrap();

    assert_eq!(
        json(&ShardHeaderV1::new("abc", shard)),
        r#"{"format":1,"stamp":"abc","shard":{"index":2,"count":8}}"#
    );
}

#[test]
fn a_unit_is_written_as_it_was_read() {
    let text = concat!(
        r#"{"unit":7,"outcomes":[[[10,1,6]]],"#,
        r#""totals":[{"by_round":[[1,2],[3,4]],"baseline":[9,5]}]}"#,
    );
    let stored: UnitResultV1 = serde_json::from_str(text).unwrap();
    let result = UnitResult::from(stored);

    assert_eq!(result.cascades[0][0].agent_adopters, 6);
    assert_eq!(result.totals[0].by_round[1].people, 3);
    assert_eq!(result.totals[0].baseline.people_adopters, 5);
    assert_eq!(json(&UnitResultV1::from(&result)), text);
}
