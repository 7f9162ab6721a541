//! The ways from text to `json.decode`: a direct call, generic functions that call one another, and impls.

use super::Generator;
use crate::differential::tree::*;
use crate::differential::types::*;

/// Something that decodes a type made from its type parameter.
#[derive(Clone)]
pub struct Decoder {
    decoded: Type,
    route: Route,
}

#[derive(Clone)]
enum Route {
    /// A function that is given its type argument, and gives a `Res`.
    Function(String),
    /// A trait's method, through its impl for this generic type. It gives the `Res` as text.
    Method(String, Type),
    /// The same, through a function with the trait as its bound.
    Bound(String, Type),
}

impl Decoder {
    fn direct() -> Decoder {
        Decoder {
            decoded: Type::T,
            route: Route::Function("json.decode".into()),
        }
    }
}

fn result_of(decoded: Type) -> Type {
    Head::Res.of(&[decoded, Type::STR])
}

impl Generator {
    pub fn add_decoder(&mut self) {
        let functions = self.decoders.iter().cloned().chain([Decoder::direct()]);
        let functions = functions.filter_map(|each| match each.route {
            Route::Function(name) => Some((name, each.decoded)),
            _ => None,
        });
        let (callee, inner) = self.random.pick(&functions.collect::<Vec<_>>());
        let draw = |this: &mut Self| {
            if this.random.percent(20) {
                Type::T
            } else {
                this.container(Type::T, true)
            }
        };
        let argument = self
            .search(draw, |this, ty| this.tree.is_decodable(inner.given(&[ty])))
            .unwrap_or(Type::T);
        let decoded = inner.given(&[argument]);
        let decode = |text: &Expr| instance(&callee, vec![argument], true, vec![text.clone()]);
        let (name, unbounded) = (self.global("load"), vec![Vec::new()]);
        if self.random.percent(60) {
            let function = self.define(&name, unbounded, false, &[Type::STR], |_, text| {
                (decode(&text[0]), result_of(decoded))
            });
            self.tree.functions.push(function);
            return self.decoders.push(Decoder {
                decoded,
                route: Route::Function(name),
            });
        }
        let generic = self
            .impl_targets()
            .into_iter()
            .filter(|target| !target.arguments.is_empty());
        let (of_trait, target) = (
            self.global("Load"),
            self.random.pick(&generic.collect::<Vec<_>>()),
        );
        let [required, method] = [Type::T, target].map(|receiver| {
            self.define(
                &name,
                unbounded.clone(),
                false,
                &[receiver, Type::STR],
                |_, values| (decode(&values[1]).get("str"), Type::STR),
            )
        });
        self.tree.traits.push(Trait {
            name: of_trait.clone(),
            required,
            default: None,
        });
        self.tree.impls.push(Impl {
            of_trait: of_trait.clone(),
            target,
            method,
        });
        let route = if self.random.percent(50) {
            Route::Method(name, target)
        } else {
            let outer = self.global("through");
            let function = self.define(
                &outer,
                vec![vec![of_trait]],
                false,
                &[Type::T, Type::STR],
                |_, values| (Expr::Dispatch(Type::T, name, values), Type::STR),
            );
            self.tree.functions.push(function);
            Route::Bound(outer, target)
        };
        self.decoders.push(Decoder { decoded, route });
    }

    /// Decodes a document, shows the result and computes with it.
    pub fn decoding(&mut self) -> Vec<Statement> {
        let decoder = self
            .random
            .pick_any(&self.decoders)
            .filter(|_| self.random.percent(45));
        let Some((call, ty)) = self.decoder_call(&decoder.unwrap_or_else(Decoder::direct), true)
        else {
            return Vec::new();
        };
        let Some(&payload) = ty.arguments.first() else {
            return vec![self.binding(ty, call.typed(ty))];
        };
        let result = self.declare(self.tree.bare(ty), false);
        let mut out = vec![Statement::Let(result.clone(), call)];
        out.extend(self.effects.then(|| log(&result)));
        let bare = self.tree.bare(payload);
        if self.random.percent(25) {
            let (name, otherwise) = (self.fresh("decoded"), self.of_type(bare, 0));
            let value = Expr::from(&result)
                .matched((Pattern::Ok(name.clone()), Expr::Name(name)), otherwise);
            out.extend(self.bound_and_used(value.typed(bare), bare));
        } else {
            let digest = self.digest(Expr::from(&result), ty);
            out.push(self.observe(digest));
        }
        out
    }

    /// Asks for a type that cannot be decoded, usually through a type parameter.
    pub fn undecodable(&mut self) -> Option<Statement> {
        let decoder = self
            .random
            .pick_any(&self.decoders)
            .filter(|_| self.random.percent(85));
        let (call, _) = self.decoder_call(&decoder.unwrap_or_else(Decoder::direct), false)?;
        Some(log(Expr::Refused("E_JSON", Box::new(call))))
    }

    /// Whether the type has a clause about a value with clauses of its own.
    fn has_outer_clause(&self, ty: Type) -> bool {
        let mut fields = self
            .tree
            .declaration(ty)
            .into_iter()
            .flat_map(Declaration::fields);
        fields.any(|field| field.clause.is_some() && self.tree.is_refined(field.ty))
    }

    /// A call of the decoder on a type that is `decodable` or is not, and the type of that call.
    fn decoder_call(&mut self, decoder: &Decoder, decodable: bool) -> Option<(Expr, Type)> {
        let draw = |this: &mut Self| {
            let ty = match this.random.below(10) {
                0..=3 => this
                    .search(|this| this.declared_type(0), Self::has_outer_clause)
                    .unwrap_or(Type::CELL),
                4 | 5 => this.declared_type(0),
                6 | 7 => {
                    let content = this.declared_type(0);
                    this.container(content, true)
                }
                _ => this.any_type(2),
            };
            // Inference does not see aliases.
            if let Route::Function(_) = decoder.route {
                ty
            } else {
                this.tree.bare(ty)
            }
        };
        let argument = self.search(draw, |this, ty| {
            let known = !this.tree.holds(ty, Head::is_parameter) && this.can_make(ty);
            known && this.tree.is_decodable(decoder.decoded.given(&[ty])) == decodable
        })?;
        let decoded = decoder.decoded.given(&[argument]);
        let text = self.document(decoded);
        Some(match &decoder.route {
            Route::Function(name) => (
                instance(name, vec![argument], true, vec![text]),
                result_of(decoded),
            ),
            Route::Method(name, target) | Route::Bound(name, target) => {
                let receiver = Some(target.given(&[argument])).filter(|ty| self.can_make(*ty))?;
                let arguments = vec![self.of_type(receiver, 0), text];
                match decoder.route {
                    Route::Method(..) => {
                        (Expr::Dispatch(receiver, name.clone(), arguments), Type::STR)
                    }
                    _ => (instance(name, vec![receiver], false, arguments), Type::STR),
                }
            }
        })
    }
}
