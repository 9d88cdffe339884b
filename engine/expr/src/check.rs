//! Gives a function's check the means to test arguments and to word a refusal.

use std::ops::RangeInclusive;

use rillway_data::{Data, Error, Options, Result, Type, Value, bail};

use crate::kernel::{Call, Kernel, Nulls, Strings, boxed};
use crate::node::{Body, Node};
use crate::{Expr, widen};

pub type Family = &'static [(&'static str, fn(&mut Use) -> Result<Expr>)];

/// The names that are called as `rw.name(…)`; the others are methods of their first argument.
pub const FREE: [&str; 9] = [
    "ifElse",
    "coalesce",
    "require",
    "unwrap",
    "makeTuple",
    "makeObject",
    "fillError",
    "pointerFrom",
    "fail",
];

/// One use of a function, while it is being checked.
pub struct Use<'a> {
    pub name: &'static str,
    pub args: Vec<Expr>,
    pub options: Options<'a>,
    /// Becomes [`Node::detail`].
    pub detail: Value,
}

impl Use<'_> {
    pub fn ty(&self, arg: usize) -> &Type {
        &self.args[arg].ty
    }

    /// `count` includes the receiver.
    pub fn arity(&self, count: RangeInclusive<usize>) -> Result<()> {
        if count.contains(&self.args.len()) {
            return Ok(());
        }
        let written = |count: usize| count.saturating_sub(usize::from(!FREE.contains(&self.name)));
        let wanted = match (written(*count.start()), written(*count.end())) {
            (1, 1) => "1 argument".into(),
            (least, most) if least == most => format!("{least} arguments"),
            (least, _) if *count.end() == usize::MAX => format!("{least} or more arguments"),
            (least, most) => format!("{least} to {most} arguments"),
        };
        bail!("{} takes {wanted}, not {}", self.name, written(self.args.len()))
    }

    /// Converts the arguments to the first of `forms` that they fit, and gives its place. The arguments from
    /// `least` on may be left out.
    pub fn fit(&mut self, least: usize, forms: &[&[Type]]) -> Result<usize> {
        while self.args.len() > least && self.args.last().is_some_and(|arg| arg.ty == Type::Null) {
            self.args.pop();
        }
        self.arity(least..=forms[0].len())?;
        let mut misread = None;
        for (place, form) in forms.iter().enumerate() {
            let pairs = || self.args.iter().zip(*form);
            if pairs().all(|(arg, ty)| widen::may_stand_for(arg, ty)) {
                match pairs().map(|(arg, ty)| arg.clone().widen(ty)).collect() {
                    Ok(args) => {
                        self.args = args;
                        return Ok(place);
                    }
                    Err(error) => misread = misread.or(Some(error)),
                }
            }
        }
        if let Some(error) = misread {
            return Err(error.within(self.name));
        }
        let near = |form: &&&[Type]| self.args.first().is_some_and(|arg| arg.ty.required() == &form[0]);
        let any_near = forms.iter().any(|form| near(&form));
        let shown = forms.iter().filter(|form| !any_near || near(form)).take(3);
        let shown: Vec<String> = shown.map(|form| listed(form.iter().take(self.args.len()))).collect();
        Err(self.refuse(&shown.join(" or ")))
    }

    /// [`Use::fit`] for a function with one form, none of which may be left out.
    pub fn takes(&mut self, form: &[Type]) -> Result<()> {
        self.fit(form.len(), &[form]).map(drop)
    }

    /// Unifies the arguments from `first` on, and gives their type.
    pub fn unify_from(&mut self, first: usize) -> Result<Type> {
        let unified = widen::unify(self.args.split_off(first)).map_err(|error| error.within(self.name))?;
        self.args.extend(unified);
        Ok(self.ty(first).clone())
    }

    /// The error for arguments of the wrong types.
    #[cold]
    pub fn refuse(&self, wanted: &str) -> Error {
        let types = || self.args.iter().map(Expr::ty);
        let fix = if types().any(|ty| matches!(ty, Type::Optional(_))) {
            "; a type with ? may be null, so filter on isNotNull first, or use rw.coalesce, rw.require or rw.unwrap"
        } else if types().any(|ty| *ty == Type::Json) {
            "; read a JSON value with asInt, asFloat, asString or asBool"
        } else if types().any(|ty| *ty == Type::Any) {
            "; give an any its type with declareType, or with the function's option \"returns\""
        } else if types().any(|ty| matches!(ty, Type::Datetime | Type::DatetimeUtc))
            && wanted.contains("duration")
        {
            "; a duration is text such as \"5m\", or comes from dt.toDuration"
        } else {
            "; cast converts between types"
        };
        Error::new(format!("{} takes {wanted}, not {}{fix}", self.name, listed(types())))
    }

    /// An argument that must be written out as text.
    pub fn written(&self, arg: usize) -> Result<&str> {
        match self.args[arg].as_constant().and_then(Value::as_str) {
            Some(text) => Ok(text),
            None => bail!("{} takes text that is written out here, not an expression", self.name),
        }
    }

    pub fn build(&mut self, ty: Type, body: Body) -> Result<Expr> {
        Ok(Node::new(self.name, self.detail.clone(), std::mem::take(&mut self.args), body).typed(ty))
    }

    pub fn kernel(&mut self, ty: Type, nulls: Nulls, fails: bool, run: Kernel) -> Result<Expr> {
        self.build(ty, Body::Kernel { run, nulls, fails })
    }

    /// A kernel that has a result for all values, and leaves nulls null.
    pub fn total(
        &mut self,
        ty: Type,
        run: impl Fn(&mut Call) -> Data + Send + Sync + 'static,
    ) -> Result<Expr> {
        self.kernel(ty, Nulls::Spread, false, boxed(run))
    }

    /// A kernel that can fail, and leaves nulls null.
    pub fn partial(
        &mut self,
        ty: Type,
        run: impl Fn(&mut Call) -> Data + Send + Sync + 'static,
    ) -> Result<Expr> {
        self.kernel(ty, Nulls::Spread, true, boxed(run))
    }

    /// Compiles a text argument now if it is a constant, so that a mistake in it shows at the user's line.
    pub fn compiled<T>(&self, arg: usize, compile: fn(&str) -> Result<T>) -> Result<Compiled<T>> {
        let constant = self.args[arg].as_constant().and_then(Value::as_str);
        let constant = constant.map(compile).transpose().map_err(|error| error.within(self.name))?;
        Ok(Compiled { arg, constant, compile })
    }
}

fn listed<'a>(types: impl Iterator<Item = &'a Type>) -> String {
    let names: Vec<String> = types.map(Type::to_string).collect();
    if let [only] = &names[..] { only.clone() } else { format!("({})", names.join(", ")) }
}

/// A pattern, a zone or a format.
pub struct Compiled<T> {
    arg: usize,
    constant: Option<T>,
    compile: fn(&str) -> Result<T>,
}

impl<T> Compiled<T> {
    pub fn reader<'a>(&'a self, call: &Call<'a>) -> Reader<'a, T> {
        Reader { compiled: self, texts: call.strings(self.arg), last: None }
    }
}

/// Compiles a row's text only if it differs from that of the row before.
pub struct Reader<'a, T> {
    compiled: &'a Compiled<T>,
    texts: Strings<'a>,
    last: Option<(&'a str, T)>,
}

impl<T> Reader<'_, T> {
    pub fn at(&mut self, row: usize) -> Result<&T> {
        if let Some(constant) = &self.compiled.constant {
            return Ok(constant);
        }
        let text = self.texts.at(row);
        let current = match self.last.take() {
            Some(last) if last.0 == text => last,
            _ => (text, (self.compiled.compile)(text)?),
        };
        Ok(&self.last.insert(current).1)
    }
}
