//! Functions: closures written in M, library functions, and closures that library functions return.

use std::any::Any;
use std::borrow::Cow;
use std::sync::Arc;

use crate::code::Lambda;
use crate::limits::{Deep, guard};
use crate::native::Native;
use crate::{Assertion, Context, Error, Lazy, Result, Shape, Type, TypedField, Value};

#[derive(Clone, Debug)]
pub struct Signature {
    pub parameters: Cow<'static, [Parameter]>,
    pub returns: Assertion,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Cow<'static, str>,
    pub optional: bool,
    /// Admits null if the parameter is optional.
    pub assertion: Assertion,
}

impl Signature {
    pub fn required(&self) -> usize {
        self.parameters.iter().take_while(|parameter| !parameter.optional).count()
    }

    #[inline]
    pub fn check_count(&self, count: usize) -> Result<()> {
        match self.parameters.get(count) {
            Some(next) if next.optional => Ok(()),
            None if count == self.parameters.len() => Ok(()),
            _ => Err(self.wrong_count(count)),
        }
    }

    #[cold]
    fn wrong_count(&self, count: usize) -> Error {
        let expected = match (self.required(), self.parameters.len()) {
            (least, most) if least == most => most.to_string(),
            (least, most) => format!("between {least} and {most}"),
        };
        Error::expression(format!("{count} arguments were passed to a function which expects {expected}."))
            .with_hint(format!("it takes {self}"))
    }

    #[inline(always)]
    pub fn check(&self, arguments: &[Value]) -> Result<()> {
        self.check_count(arguments.len())?;
        self.parameters.iter().zip(arguments).try_for_each(|(parameter, argument)| parameter.check(argument))
    }

    pub fn to_type(&self) -> Type {
        let typed = |parameter: &Parameter| TypedField {
            name: parameter.name.as_ref().into(),
            ty: parameter.assertion.into(),
            optional: parameter.optional,
        };
        Type::new(Shape::Function {
            parameters: self.parameters.iter().map(typed).collect(),
            returns: self.returns.into(),
        })
    }
}

impl Parameter {
    #[inline]
    pub fn check(&self, argument: &Value) -> Result<()> {
        argument.assert(self.assertion).map_err(|error| {
            error.with_hint(format!("the parameter '{}' takes {}", self.name, Type::from(self.assertion)))
        })
    }
}

/// `(text as text, optional count as nullable number) as text`
impl std::fmt::Display for Signature {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.to_type().to_string().trim_start_matches("function "))
    }
}

/// An M function.
#[derive(Clone)]
pub struct Function(Arc<Deep<Callable>>);

type RustBody = Box<dyn Fn(&[Value]) -> Result<Value> + Send + Sync>;

pub(crate) enum Callable {
    Closure(Arc<Lambda>, Box<[Lazy]>),
    Native(&'static Native, Context),
    Rust { signature: Signature, body: RustBody, tag: Box<dyn Any + Send + Sync> },
}

impl Function {
    pub(crate) fn of(callable: Callable) -> Self {
        Self(Arc::new(Deep::new(callable)))
    }

    #[inline(always)]
    pub(crate) fn callable(&self) -> &Callable {
        &self.0
    }

    /// `body` gets arguments that fit `signature`, which `signature!` writes. Optional ones may be absent.
    pub fn new(signature: Signature, body: impl Fn(&[Value]) -> Result<Value> + Send + Sync + 'static) -> Self {
        Self::tagged(signature, (), body)
    }

    /// As [`Function::new`], with data by which other library functions can recognise this one.
    pub fn tagged(
        signature: Signature,
        tag: impl Any + Send + Sync,
        body: impl Fn(&[Value]) -> Result<Value> + Send + Sync + 'static,
    ) -> Self {
        Self::of(Callable::Rust { signature, body: Box::new(body), tag: Box::new(tag) })
    }

    /// The data that [`Function::tagged`] gave it.
    pub fn tag<T: Any>(&self) -> Option<&T> {
        match self.callable() {
            Callable::Rust { tag, .. } => tag.downcast_ref(),
            _ => None,
        }
    }

    /// The declaration, if this is a library function.
    #[inline]
    pub fn native(&self) -> Option<&'static Native> {
        match self.callable() {
            Callable::Native(native, _) => Some(native),
            _ => None,
        }
    }

    /// The run that a library function belongs to.
    pub fn context(&self) -> Option<&Context> {
        if let Callable::Native(_, cx) = self.callable() { Some(cx) } else { None }
    }

    /// Its parameters, and the kind of its result.
    pub fn signature(&self) -> &Signature {
        match self.callable() {
            Callable::Closure(lambda, _) => &lambda.signature,
            Callable::Native(native, _) => &native.signature,
            Callable::Rust { signature, .. } => signature,
        }
    }

    /// Checks the arguments, and calls it.
    #[inline]
    pub fn call(&self, arguments: &[Value]) -> Result<Value> {
        guard(|| match self.callable() {
            Callable::Closure(lambda, captures) => lambda.call(self, captures, arguments),
            Callable::Native(native, cx) => native.call(cx, arguments),
            Callable::Rust { signature, body, .. } => signature.check(arguments).and_then(|()| body(arguments)),
        })
    }

    /// Calls with one argument.
    #[inline]
    pub fn apply(&self, argument: Value) -> Result<Value> {
        self.call(&[argument])
    }

    /// The lazy result of a call with one argument. It is computed now if that costs less than putting it off.
    #[inline(always)]
    pub fn apply_lazily(&self, argument: &Lazy) -> Lazy {
        if let (Callable::Closure(lambda, captures), Some(value)) = (self.callable(), argument.ready())
            && let Some(result) = lambda.at_once(self, captures, std::slice::from_ref(value))
        {
            return result.into();
        }
        let function = self.clone();
        argument.clone().map(move |argument| function.apply(argument))
    }

    /// Functions are equal only to themselves.
    pub(crate) fn identity(&self) -> usize {
        self.native().map_or(Arc::as_ptr(&self.0).addr(), |native| std::ptr::from_ref(native).addr())
    }
}
