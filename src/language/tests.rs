use super::*;

/// The error for the bundled German with `old` replaced by `new`.
fn error_after(old: &str, new: &str) -> String {
    let mut file = bundled_file("de").unwrap();
    assert!(file.text.contains(old), "{old}");
    file.text = file.text.replacen(old, new, 1);
    Language::parse(file).unwrap_err().to_string()
}

#[test]
fn numbers_are_written_as_each_language_writes_them() {
    let percent = |code| plain(&Language::bundled(code).unwrap().percent(0.125));
    assert_eq!(percent("en"), "12.5%");
    assert_eq!(percent("de"), "12,5 %");
    assert_eq!(percent("fr"), "12,5 %");
    assert_eq!(percent("pt"), "12,5%");
    assert_eq!(percent("zh"), "12.5%");
}

#[test]
fn only_a_level_that_is_a_bare_number_takes_the_decimal_mark() {
    let german = Language::bundled("de").unwrap();
    let text = "name = 'x'\nlevels = [1.5, '2.500', { value = 3.5, text = 'v3.5' }]";
    let attribute: Attribute = toml::from_str(text).unwrap();

    let levels = [0.0, 1.0, 2.0].map(|cell| german.level(&attribute, cell));
    assert_eq!(levels, ["1,5", "2.500", "v3.5"]);
}

#[test]
fn every_bundled_language_translates_the_same_words_of_personas() {
    let english = Language::english();
    for code in Language::codes() {
        let language = Language::bundled(code).unwrap();
        let words = language.wording.personas.keys();
        assert!(words.eq(english.wording.personas.keys()), "{code}");
    }
}

#[test]
fn a_translated_placeholder_is_refused() {
    assert!(error_after("{likes}", "{gefällt}").contains("needs {deed} and {likes}"));
}

#[test]
fn a_phrase_that_could_be_two_labels_is_refused() {
    let error = error_after("names = [", "names = ['a {label}', ");
    assert!(error.contains("could not be a label"), "{error}");
}
