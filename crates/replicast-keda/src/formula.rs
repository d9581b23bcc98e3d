//! `scalingModifiers.formula` (`pkg/scaling/modifiers/formula.go`, v2.20.2).

use expr::{Context, Program, Value};

/// The longest formula, in bytes, and its deepest nesting. The parser recurses, so both bound the stack.
const LONGEST: usize = 2000;
const DEEPEST: usize = 24;
const KEYWORDS: [&str; 10] = ["and", "or", "not", "in", "if", "else", "let", "nil", "true", "false"];

/// Why a formula cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormulaError {
    /// It is past a limit.
    #[error("it may be at most {LONGEST} characters long and nest {DEEPEST} deep, and have no range like `1..9`")]
    TooLarge,
    /// It uses a name that no trigger has.
    #[error("no trigger has the `name` `{0}`")]
    UnknownName(String),
    /// It does not parse, or does not give a number.
    #[error("{0}")]
    Invalid(String),
}

/// Checks a formula over triggers with these names (`validateScalingModifiersFormula`).
///
/// # Errors
/// If KEDA would refuse it, or it is too large.
pub fn check_formula(text: &str, names: &[&str]) -> Result<(), FormulaError> {
    let formula = Formula::compile(text)?;
    let mut known = [names, &KEYWORDS].concat();
    let mut previous = "";
    for piece in text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').filter(|piece| *piece != " ") {
        let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '_');
        if previous == "let" {
            known.push(word);
        } else if word.starts_with(char::is_alphabetic) && !piece.ends_with('(') && !known.contains(&word) {
            return Err(FormulaError::UnknownName(word.to_owned()));
        }
        previous = word;
    }
    formula.evaluate(names.iter().map(|name| (*name, Some(-1.0)))).map(drop)
}

#[derive(Clone, Debug)]
pub(crate) struct Formula(Program);

impl Formula {
    pub(crate) fn compile(text: &str) -> Result<Self, FormulaError> {
        let depths = text.bytes().scan(0_usize, |depth, byte| {
            // The branches of a `?` nest in it up to the end of the formula.
            *depth =
                (*depth + usize::from(b"([{?".contains(&byte))).saturating_sub(usize::from(b")]}".contains(&byte)));
            Some(*depth)
        });
        if text.len() > LONGEST || text.contains("..") || depths.max() > Some(DEEPEST) {
            return Err(FormulaError::TooLarge);
        }
        let invalid =
            |_| FormulaError::Invalid("it is not an expression like `(queue + requests / 10) * 2`".to_owned());
        expr::compile(text).map(Self).map_err(invalid)
    }

    /// `calculateScalingModifiersFormula`. `None`, going in or coming out, is `nil`.
    pub(crate) fn evaluate<'a>(
        &self,
        values: impl Iterator<Item = (&'a str, Option<f64>)>,
    ) -> Result<Option<f64>, FormulaError> {
        let mut context = Context::default();
        for (name, value) in values {
            context.insert(name, value.map_or(Value::Nil, Value::Float));
        }
        match expr::run(&self.0, &context) {
            Ok(Value::Float(number)) => Ok(Some(number)),
            Ok(Value::Integer(number)) => Ok(Some(number as f64)),
            Ok(Value::Nil) => Ok(None),
            Ok(_) => Err(FormulaError::Invalid("its result is not a number".to_owned())),
            Err(error) => Err(FormulaError::Invalid(error.to_string())),
        }
    }
}
