use rillway_data::connector::Changes;

use crate::support::{Host, Run, json, jumble, schema};

#[test]
fn markdown_infers_types_and_keeps_a_hidden_key() {
    let text = "
          | n | x   | ok    | town    | zip | __time__ | __diff__
        a | 1 | 1   | True  | St Ives | 007 | 4        | -1
        b |   | 2.5 | False | 12      | 1   | 2        | 1";
    let input = Host::new().input("markdown", text.into(), "zip: string", "").unwrap();
    let description = input.describe();
    assert_eq!(description.fields, schema("n: int?, x: float, ok: bool, town: string, zip: string"));
    assert_eq!(
        (description.key, description.changes, description.once),
        (Some(vec![5]), Changes::Edits, false)
    );
    assert_eq!(
        Run::new(&*input, 3).unwrap().shown(),
        r#"+null,2.5,false,"12","1" -1,1,true,"St Ives","007""#
    );
}

#[test]
fn githubs_style_has_no_hidden_key() {
    let input =
        Host::new().input("markdown", "| id | a |\n|:---|--:|\n| 1 | x \\| y |".into(), "", "").unwrap();
    assert_eq!((input.describe().key, input.describe().once), (Some(vec![0]), true));
    assert_eq!(Run::new(&*input, 1).unwrap().shown(), r#"+1,"x | y""#);
}

#[test]
fn origins_repeat_for_one_table_and_differ_between_tables() {
    let changes = |rows: &str, workers| {
        let target = json(&format!(r#"{{"columns": ["x"], "rows": {rows}}}"#));
        Run::new(&*Host::new().input("rows", target, "", "").unwrap(), workers).unwrap().changes().unwrap()
    };
    let first = changes("[[1], [1], [2]]", 1);
    assert_eq!(first, changes("[[1], [1], [2]]", 4));
    assert_ne!(first[0].origin, first[1].origin);
    assert_ne!(first[0].origin, changes("[[1], [1], [3]]", 1)[0].origin);
}

#[test]
fn noise_is_a_table_or_an_error() {
    let parts =
        ["|", " | ", "\n", "\n", "a", "é", "1", "-", ":", "\\", ".5", "id", "__time__", "__diff__", "True"];
    let (mut random, mut tables) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..20_000 {
        let Ok(input) = Host::new().input("markdown", jumble(&mut random, &parts, 12).into(), "", "") else {
            continue;
        };
        let changes = |workers| Run::new(&*input, workers).unwrap().changes().unwrap();
        assert_eq!(changes(1), changes(2));
        tables += 1;
    }
    assert!(tables > 1000);
}

#[test]
fn mistakes_name_their_place() {
    let error =
        |text: &str, fields| Host::new().input("markdown", text.into(), fields, "").err().unwrap().message;
    assert_eq!(error("a\n1\nx", "a: int"), r#"row 2, column "a": expected int, got "x""#);
    assert_eq!(error("a\n1 | 2", ""), "row 1 has 2 cells, but the header has 1");
    assert!(error("name\nx", "nmae: string").ends_with(r#"did you mean "name"?"#));
}
