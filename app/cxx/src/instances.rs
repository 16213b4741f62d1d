//! Members of a class template that one unit compiles for all the others.
//!
//! Lookup keeps no template arguments, so this goes only as far as a class that derives from the instance, as a
//! `Loop : LoopBase<Block, Loop>` does from an `extern template class LoopBase<Block, Loop>`.

use crate::edges::Linker;
use crate::facts::{Flags, Role};
use crate::table::EntityId;

/// Only so many of the names in a list of bases are looked at.
const MAX_BASE_WORDS: usize = 32;

impl Linker<'_> {
    /// The `extern template class` that stands for a member which `heir` inherits, if no other code can supply it.
    pub fn instance(&self, member: EntityId, heir: EntityId) -> Option<EntityId> {
        let (table, providers) = (self.program.table, &self.program.providers);
        if table.entity(member).flags & (Flags::TEMPLATE | Flags::DEFINED) != Flags::TEMPLATE {
            return None;
        }
        let template = table.entity(table.class_of(member)?).name;
        let bases = table.uses(heir).iter().take(MAX_BASE_WORDS).filter(|_| !table.entity(heir).is(Flags::TEMPLATE));
        let argument =
            bases.clone().skip_while(|used| used.name != template).skip(1).find(|used| used.role != Role::MENTION)?;
        // Only the names in the arguments are known to agree, so the heir's own file must leave no doubt of who compiles it.
        let beside = table.named(argument.name.companions()).free.iter().filter(|it| it.file == table.file_of(heir));
        let is_heirs = |name| name == table.entity(heir).name || bases.clone().any(|used| used.name == name);
        let agrees = |id: EntityId| {
            // An export macro may stand before the template's name.
            let mut named = table.uses(id).iter().skip_while(|used| used.name != template);
            named.all(|used| used.role == Role::MENTION || is_heirs(used.name))
        };
        let mut instances =
            self.resolver.visible(beside).filter(|&id| table.entity(id).instantiated() == Some(template) && agrees(id));
        let instance =
            instances.next().filter(|&id| providers.of(id).certain && !table.entity(id).is(Flags::CONDITIONAL))?;
        if instances.any(|other| providers.of(other) != providers.of(instance)) {
            return None;
        }
        // A body that is in sight may be inline or a template of its own, and one that is compiled may be a specialisation.
        let bodies = providers.definitions(table, &self.program.shapes, member);
        let is_in_sight = bodies.iter().any(|&body| self.resolver.sees(table.file_of(body)));
        let is_elsewhere = providers.of(member).exists() && providers.of(member).set != providers.of(instance).set;
        (!is_in_sight && !is_elsewhere).then_some(instance)
    }
}
