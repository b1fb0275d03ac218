//! Turns syntax into code, and notes the faults that show without evaluating.

use std::sync::Arc;

use pqfold_grammar::syntax::{self, Binding, Expr, ExprId, Handler, Item, Tree};

use super::scope::Scope;
use super::{Bindings, Body, Code, Deferred, Lambda, ListItem, Node, Op, TypeTemplate, Var};
use crate::limits::{MAX_DEPTH, deep};
use crate::place::Site;
use crate::{
    Assertion, Context, Error, Kind, Lazy, Names, Number, Parameter, Place, Result, Script, Signature, Text, native,
    suggest,
};

/// The names that a script does not define itself.
pub trait Globals {
    fn find(&self, name: &str) -> Option<Lazy>;
    fn member(&self, section: &str, name: &str) -> Option<Lazy>;
    fn names(&self) -> Vec<&str>;
}

/// A fault that evaluation would raise if it got there.
#[derive(Clone, Debug)]
pub struct Finding {
    pub kind: FindingKind,
    pub name: Text,
    pub error: Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FindingKind {
    UnknownName,
    /// A name of Microsoft's library that pqfold lacks.
    Unsupported,
    ArgumentCount,
}

pub struct Resolver<'t> {
    cx: &'t Context,
    tree: &'t Tree,
    globals: &'t dyn Globals,
    site: Arc<Site>,
    scope: Scope<'t>,
    depth: usize,
    pub findings: Vec<Finding>,
}

impl<'t> Resolver<'t> {
    pub fn new(
        cx: &'t Context,
        script: &Arc<Script>,
        tree: &'t Tree,
        query: Option<Text>,
        globals: &'t dyn Globals,
    ) -> Self {
        let site = Arc::new(Site { script: script.clone(), query, step: None });
        Self { cx, tree, globals, site, scope: Scope::default(), depth: 0, findings: Vec::new() }
    }

    /// The lazy value of an expression that stands outside any other.
    pub fn root(&mut self, id: ExprId) -> Result<Lazy> {
        Ok(Lazy::code(Arc::new(self.body(id)?), Box::default()))
    }

    pub fn place(&self, id: ExprId) -> Place {
        Place { site: self.site.clone(), span: self.tree[id].span }
    }

    fn body(&mut self, id: ExprId) -> Result<Body> {
        self.scope.enter_frame();
        let code = self.node(id)?;
        Ok(self.leave_frame(code))
    }

    fn leave_frame(&mut self, code: Node) -> Body {
        Body { code, captures: self.scope.leave_frame(), watch: self.cx.watch.clone() }
    }

    fn node(&mut self, id: ExprId) -> Result<Node> {
        const UNGUARDED_LEVELS: usize = 16;
        let place = self.place(id);
        if self.depth == MAX_DEPTH {
            let error = Error::limit(format!("Expressions nest more than {MAX_DEPTH} deep."));
            return Err(error.with_hint("split the expression into steps").at(&place));
        }
        self.depth += 1;
        let mut op = deep(|| self.op(id, &place))?;
        if self.depth.is_multiple_of(UNGUARDED_LEVELS) && !matches!(op, Op::Constant(_) | Op::Variable(_)) {
            op = Op::Guard(Arc::new(Code { op, place: place.clone() }));
        }
        self.depth -= 1;
        Ok(Arc::new(Code { op, place }))
    }

    fn nodes(&mut self, ids: impl IntoIterator<Item = ExprId>) -> Result<Vec<Node>> {
        ids.into_iter().map(|id| self.node(id)).collect()
    }

    fn op(&mut self, id: ExprId, place: &Place) -> Result<Op> {
        let raise = |message: &str| Op::Constant(Lazy::error(Error::expression(message).at(place)));
        Ok(match &self.tree[id].expr {
            Expr::Null => Op::Constant(Lazy::default()),
            Expr::Logical(logical) => Op::Constant((*logical).into()),
            Expr::Number(digits) => Op::Constant(Number::literal(digits).into()),
            Expr::Text(units) => Op::Constant(Text::from_utf16(units).into()),
            Expr::Verbatim => raise("A verbatim literal cannot be evaluated."),
            Expr::NotImplemented => raise("Value was not specified."),
            Expr::Identifier { name, inclusive } => match self.scope.find(name, *inclusive) {
                Some(var) => Op::Variable(var),
                None => Op::Constant(self.globals.find(name).unwrap_or_else(|| self.unknown(name, place))),
            },
            Expr::SectionAccess { section, member } => {
                let found = self.globals.member(&section.text, &member.text);
                Op::Constant(found.unwrap_or_else(|| self.unknown(&format!("{}!{}", section.text, member.text), place)))
            }
            Expr::List(items) => Op::List(items.iter().map(|item| self.list_item(item)).collect::<Result<_>>()?),
            Expr::Record(fields) => {
                let (bindings, ()) = self.bindings(fields, false, |_| Ok(()))?;
                Op::Record(names(fields.iter().map(|field| &field.name)), bindings)
            }
            Expr::Let { bindings, body } => {
                let (bindings, body) = self.bindings(bindings, self.site.step.is_none(), |this| this.node(*body))?;
                Op::Let(bindings, body)
            }
            Expr::If { condition, then, otherwise } => {
                Op::If([self.node(*condition)?, self.node(*then)?, self.node(*otherwise)?])
            }
            Expr::Function { parameters, returns, body } => {
                Op::Function(self.lambda(parameters, *returns, *body, None)?)
            }
            Expr::Call { function, arguments } => {
                let function = self.node(*function)?;
                self.check_count(&function, arguments.len(), place);
                Op::Call(function, self.nodes(arguments.iter().copied())?)
            }
            Expr::Field { target, name, optional } => {
                Op::Field { target: self.node(*target)?, name: name.text.as_str().into(), optional: *optional }
            }
            Expr::Projection { target, names: selected, optional } => {
                Op::Projection { target: self.node(*target)?, names: names(selected), optional: *optional }
            }
            Expr::Item { target, selector, optional } => {
                Op::Item { target: self.node(*target)?, selector: self.node(*selector)?, optional: *optional }
            }
            Expr::Unary(op, operand) => Op::Unary(*op, self.node(*operand)?),
            Expr::Binary(op, left, right) => Op::Binary(*op, self.node(*left)?, self.node(*right)?),
            Expr::Lazy(op, left, right) => Op::Lazy(*op, self.node(*left)?, self.node(*right)?),
            Expr::Is(value, assertion) => Op::Is(self.node(*value)?, *assertion),
            Expr::As(value, assertion) => Op::As(self.node(*value)?, *assertion),
            Expr::Error(value) => Op::Error(self.node(*value)?),
            Expr::Try { body, handler } => match (self.node(*body)?, handler) {
                (body, None) => Op::Try(body),
                (body, Some(Handler::Otherwise(default))) => Op::Otherwise(body, self.node(*default)?),
                (body, Some(Handler::Catch(function))) => Op::Catch(body, self.node(*function)?),
            },
            Expr::Type(ty) => {
                let (template, parts) = TypeTemplate::of(ty);
                Op::Type(template, self.nodes(parts)?)
            }
        })
    }

    fn list_item(&mut self, item: &Item) -> Result<ListItem> {
        Ok(match *item {
            Item::One(id) => ListItem::One(self.deferred(id, None, usize::MAX)?),
            Item::Range(first, last) => ListItem::Range(self.node(first)?, self.node(last)?),
        })
    }

    /// Locals from `unmade` up do not exist yet when this expression's turn comes.
    fn deferred(&mut self, id: ExprId, name: Option<&'t str>, unmade: usize) -> Result<Deferred> {
        if let Expr::Function { parameters, returns, body } = &self.tree[id].expr {
            return Ok(Deferred::Function(self.lambda(parameters, *returns, *body, name)?));
        }
        let body = self.body(id)?;
        Ok(match (&body.code.op, body.captures.as_slice()) {
            (Op::Constant(constant), _) => Deferred::Constant(constant.clone()),
            (Op::Variable(_), [var]) if !matches!(*var, Var::Local(slot) if slot >= unmade) => Deferred::Variable(*var),
            _ => Deferred::Thunk(Arc::new(body)),
        })
    }

    fn lambda(
        &mut self,
        parameters: &'t [syntax::Parameter],
        returns: Option<Assertion>,
        body: ExprId,
        own_name: Option<&'t str>,
    ) -> Result<Arc<Lambda>> {
        let arguments = parameters.iter().enumerate().map(|(at, parameter)| (&*parameter.name.text, Var::Argument(at)));
        let declared: Vec<_> = own_name.map(|name| (name, Var::This)).into_iter().chain(arguments).collect();
        self.scope.enter_frame();
        declared.iter().for_each(|&(name, var)| self.scope.declare(name, var));
        let code = self.node(body)?;
        declared.iter().for_each(|(name, _)| self.scope.forget(name));
        let signature = Signature::written(parameters, returns);
        let mut assertions =
            signature.parameters.iter().map(|parameter| parameter.assertion).chain([signature.returns]);
        let is_untyped = assertions.all(|assertion| assertion.kind == Kind::Any);
        Ok(Arc::new(Lambda { body: self.leave_frame(code), signature, is_untyped }))
    }

    /// Resolves the bindings, then `within` with them in scope.
    fn bindings<T>(
        &mut self,
        bindings: &'t [Binding],
        are_steps: bool,
        within: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(Bindings, T)> {
        let (base, outer) = (*self.scope.locals(), self.site.clone());
        *self.scope.locals() += bindings.len();
        for (at, binding) in bindings.iter().enumerate() {
            self.scope.declare(&binding.name.text, Var::Local(base + at));
        }
        let mut values = Vec::with_capacity(bindings.len());
        for (at, Binding { name, value }) in bindings.iter().enumerate() {
            if are_steps {
                self.site = Arc::new(Site { step: Some(name.text.as_str().into()), ..Site::clone(&outer) });
            }
            self.scope.set_hidden(&name.text, true);
            values.push(self.deferred(*value, Some(&name.text), base + at)?);
            self.scope.set_hidden(&name.text, false);
        }
        self.site = outer;
        let result = within(self)?;
        bindings.iter().for_each(|binding| self.scope.forget(&binding.name.text));
        *self.scope.locals() = base;
        Ok((Bindings::new(self.cx, values, base), result))
    }

    fn check_count(&mut self, function: &Code, count: usize, place: &Place) {
        if let Op::Constant(constant) = &function.op
            && let Some(native) = constant.ready().and_then(|value| value.as_function().ok()?.native())
            && let Err(error) = native.signature.check_count(count)
        {
            self.findings.push(Finding {
                kind: FindingKind::ArgumentCount,
                name: native.name.into(),
                error: error.at(place),
            });
        }
    }

    /// Power Query refuses such a query outright, so `try` does not catch this error.
    fn unknown(&mut self, name: &str, place: &Place) -> Lazy {
        let (kind, error) = if native::is_unsupported(name) {
            let hint = "it is part of Microsoft's library, and pqfold does not have it";
            (FindingKind::Unsupported, Error::unsupported(name).with_hint(hint))
        } else {
            let message = format!("The name '{name}' wasn't recognized.  Make sure it's spelled correctly.");
            (FindingKind::UnknownName, Error::expression(message).with_hint(self.advice(name)))
        };
        let error = error.at(place);
        self.findings.push(Finding { kind, name: name.into(), error: error.clone() });
        Lazy::error(error.fatal())
    }

    fn advice(&self, name: &str) -> String {
        // Each suggestion reads every name in scope.
        const SUGGESTIONS: usize = 100;
        let candidates = self.scope.names().chain(self.globals.names());
        match (self.findings.len() < SUGGESTIONS).then(|| suggest::closest(name, candidates)).flatten() {
            _ if name == "_" => "a bare [field] or _ needs an `each` before it".into(),
            Some(same) if same == name => format!("inside its own definition, write @{name}"),
            Some(near) => format!("did you mean {}?", crate::identifier_literal(near)),
            None => "no step, query or library function has this name; names are case-sensitive".into(),
        }
    }
}

impl Signature {
    /// That of a function literal.
    pub fn written(parameters: &[syntax::Parameter], returns: Option<Assertion>) -> Self {
        let parameter = |parameter: &syntax::Parameter| {
            let Assertion { kind, nullable } = parameter.assertion.unwrap_or(Assertion::ANY);
            let assertion = Assertion { kind, nullable: nullable || parameter.optional };
            Parameter { name: parameter.name.text.clone().into(), optional: parameter.optional, assertion }
        };
        Self { parameters: parameters.iter().map(parameter).collect(), returns: returns.unwrap_or(Assertion::ANY) }
    }
}

fn names<'a>(names: impl IntoIterator<Item = &'a syntax::Name>) -> Names {
    Names::new(names.into_iter().map(|name| name.text.as_str().into()).collect())
}

impl Bindings {
    fn new(cx: &Context, values: Vec<Deferred>, base: usize) -> Self {
        let siblings = |value: &Deferred| -> Vec<usize> {
            let sibling = |var: &Var| if let Var::Local(slot) = var { slot.checked_sub(base) } else { None };
            value.captures().iter().filter_map(sibling).collect()
        };
        let uses: Vec<Vec<usize>> = values.iter().map(siblings).collect();
        let mut forward: Vec<usize> = uses
            .iter()
            .enumerate()
            .flat_map(|(at, used)| used.iter().copied().filter(move |&used| used >= at))
            .collect();
        forward.sort_unstable();
        forward.dedup();
        let cyclic = (!forward.is_empty() && in_cycles(&uses).contains(&true)).then(|| cx.clone());
        Self { values, are_apart: uses.iter().all(Vec::is_empty), forward, cyclic }
    }
}

/// Removes bindings that nothing uses, until only those are left that are in a cycle or that one uses.
pub fn in_cycles(uses: &[Vec<usize>]) -> Vec<bool> {
    let mut users = vec![0_usize; uses.len()];
    uses.iter().flatten().for_each(|&used| users[used] += 1);
    let mut unused: Vec<usize> = (0..uses.len()).filter(|&at| users[at] == 0).collect();
    while let Some(at) = unused.pop() {
        for &used in &uses[at] {
            users[used] -= 1;
            unused.extend((users[used] == 0).then_some(used));
        }
    }
    users.iter().map(|&count| count > 0).collect()
}
