//! A module's facts as tables: while they are built, as stored bytes, and as borrowed slices.

use super::code::{Body, Op};
use super::model::*;
use super::{
    CallArgument, Evidence, Flow, FlowSource, Name, NodeHash, PathUse, PathValue, Piece, StoredPiece, name_is,
};

macro_rules! tables {
    ($($(#[$doc:meta])* $table:ident: $row:ty,)+) => {
        /// Of the header and of each table.
        type Lengths = [u32; 1 + [$(stringify!($table)),+].len()];

        /// Facts under construction.
        #[derive(Default)]
        pub(super) struct Tables {
            pub header: Header,
            /// By node, if they are wanted. Later nodes may have none, which counts as the default.
            pub hashes: Vec<NodeHash>,
            $(pub $table: Vec<$row>,)+
        }

        /// The facts of one module, borrowed from their stored form.
        #[derive(Clone, Copy)]
        pub(crate) struct Facts<'a> {
            pub header: &'a Header,
            $($(#[$doc])* pub $table: &'a [$row],)+
        }

        impl Tables {
            /// The tables' lengths in bytes, together so that decoding touches little memory, then their rows.
            /// Each part is padded to a word.
            pub(super) fn encode(&self) -> Vec<u64> {
                let tables = [bytemuck::bytes_of(&self.header), $(bytemuck::cast_slice(&self.$table),)+];
                let lengths: Lengths = tables.map(|bytes| bytes.len() as u32);
                let sections = || [bytemuck::bytes_of(&lengths)].into_iter().chain(tables);
                let mut words = Vec::with_capacity(sections().map(|bytes| bytes.len().div_ceil(8)).sum());
                for bytes in sections() {
                    let start = words.len();
                    words.resize(start + bytes.len().div_ceil(8), 0);
                    bytemuck::cast_slice_mut(&mut words[start..])[..bytes.len()].copy_from_slice(bytes);
                }
                words
            }
        }

        impl<'a> Facts<'a> {
            /// Reads what `analyze` returned. The cache's checksum and identity vouch for the bytes.
            #[inline]
            pub(crate) fn decode(bytes: &'a [u8]) -> Self {
                let mut lengths = bytemuck::from_bytes::<Lengths>(&bytes[..size_of::<Lengths>()]).iter();
                let mut start = size_of::<Lengths>().next_multiple_of(8);
                let mut section = || {
                    let length = lengths.next().map_or(0, |&length| length as usize);
                    let rows = &bytes[start..][..length];
                    start += length.next_multiple_of(8);
                    rows
                };
                Self { header: bytemuck::from_bytes(section()), $($table: bytemuck::cast_slice(section()),)+ }
            }
        }
    };
}

tables! {
    /// In the order of evaluation, but for the members of nested classes, which come last.
    nodes: Node,
    members: Member,
    /// Sorted by their `instance`.
    classes: Class,
    requests: Request,
    patterns: Pattern,
    imports: Import,
    refs: Ref,
    /// Property names and strings, by node.
    names: Name,
    flows: Flow,
    /// By flow.
    sources: FlowSource,
    heritage: Heritage,
    name_patterns: NamePattern,
    paths: PathValue,
    pieces: StoredPiece,
    call_arguments: CallArgument,
    /// Each path segment of each string, sorted.
    segments: Name,
    metadata: Metadata,
    bodies: Body,
    code: Op,
    texts: u8,
}

impl Tables {
    /// With room for the rows of ordinary code of that length.
    pub(super) fn with_room_for(source_bytes: usize) -> Self {
        Self {
            requests: Vec::with_capacity(32),
            imports: Vec::with_capacity(64),
            segments: Vec::with_capacity(16 + source_bytes / 64),
            bodies: Vec::with_capacity(8 + source_bytes / 256),
            code: Vec::with_capacity(source_bytes / 16),
            texts: Vec::with_capacity(512 + source_bytes / 8),
            ..Self::default()
        }
    }

    pub(super) fn hash_of(&mut self, node: LocalId) -> &mut NodeHash {
        self.hashes.resize(self.nodes.len(), NodeHash::default());
        &mut self.hashes[node.index()]
    }

    pub(super) fn text(&mut self, text: &str) -> Text {
        let start = self.texts.len() as u32;
        self.texts.extend_from_slice(text.as_bytes());
        Text { start, end: self.texts.len() as u32 }
    }

    pub(super) fn read(&self, text: Text) -> &str {
        std::str::from_utf8(&self.texts[text.start as usize..text.end as usize]).unwrap_or_default()
    }

    pub(super) fn add_path(
        &mut self,
        node: LocalId,
        line: u32,
        pieces: &[Piece<'_>],
        usage: PathUse,
        evidence: Evidence,
    ) {
        let pieces_start = self.pieces.len() as u32;
        for &piece in pieces {
            let stored = StoredPiece::new(piece, |text| self.text(text));
            self.pieces.push(stored);
        }
        let pieces_end = self.pieces.len() as u32;
        let key = Name::NONE;
        self.paths.push(PathValue { node, line, pieces_start, pieces_end, key, usage, evidence, defines_node: 0 });
    }
}

impl<'a> Facts<'a> {
    pub(crate) fn node(&self, id: LocalId) -> &'a Node {
        &self.nodes[id.index()]
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = LocalId> + use<> {
        (0..self.nodes.len()).map(LocalId::new)
    }

    pub(crate) fn has(&self, flags: ModuleFlags) -> bool {
        self.header.flags.intersects(flags)
    }

    pub(crate) fn text(&self, text: Text) -> &'a str {
        std::str::from_utf8(&self.texts[text.start as usize..text.end as usize]).unwrap_or_default()
    }

    pub(crate) fn refs_of(&self, id: LocalId) -> &'a [Ref] {
        let start = id.index().checked_sub(1).map_or(0, |before| self.nodes[before].refs_end);
        &self.refs[start as usize..self.node(id).refs_end as usize]
    }

    pub(crate) fn names_of(&self, id: LocalId) -> &'a [Name] {
        let start = id.index().checked_sub(1).map_or(0, |before| self.nodes[before].names_end);
        &self.names[start as usize..self.node(id).names_end as usize]
    }

    pub(crate) fn sources_of(&self, flow: usize) -> &'a [FlowSource] {
        let start = flow.checked_sub(1).map_or(0, |before| self.flows[before].sources_end);
        &self.sources[start as usize..self.flows[flow].sources_end as usize]
    }

    pub(crate) fn patterns_of(&self, request: RequestId) -> &'a [Pattern] {
        let rest = &self.patterns[self.patterns.partition_point(|pattern| pattern.request < request)..];
        &rest[..rest.partition_point(|pattern| pattern.request == request)]
    }

    pub(crate) fn pieces_of(&self, path: &PathValue) -> impl Iterator<Item = Piece<'a>> {
        let stored = &self.pieces[path.pieces_start as usize..path.pieces_end as usize];
        stored.iter().map(|piece| piece.read(|text| self.text(text)))
    }

    /// What the node's value is another name for, or was made by.
    pub(crate) fn identity(&self, id: LocalId) -> Option<&'a Ref> {
        self.refs_of(id).first().filter(|first| first.usage.contains(Usage::IDENTITY))
    }

    pub(crate) fn member(&self, parent: LocalId, name: Name) -> Option<LocalId> {
        let index = self.members.binary_search_by_key(&(parent, name), |member| (member.parent, member.name));
        index.ok().map(|index| self.members[index].node)
    }

    pub(crate) fn members_of(&self, parent: LocalId) -> &'a [Member] {
        let rest = &self.members[self.members.partition_point(|member| member.parent < parent)..];
        &rest[..rest.partition_point(|member| member.parent == parent)]
    }

    /// Whether the node refers to what a request gives.
    pub(crate) fn uses_request(&self, id: LocalId, request: RequestId) -> bool {
        let mut referents = self.refs_of(id).iter().map(Ref::referent);
        referents.any(|it| matches!(it, Referent::Import(import) if self.imports[import.index()].request == request))
    }

    pub(crate) fn exports_object(&self) -> Option<LocalId> {
        let node = LocalId::new(self.header.exports_object as usize);
        (node != LocalId::INIT || self.has(ModuleFlags::OPAQUE)).then_some(node)
    }

    /// Whether a default import of this CommonJS module may be its `default` property.
    pub(crate) fn may_be_transpiled(&self) -> bool {
        self.names.iter().any(|&name| name_is!(name, "__esModule"))
    }

    /// The class that a `CLASS` or an `INSTANCE` node belongs to. Its instance follows its `WHOLE`.
    pub(crate) fn class_of(&self, id: LocalId) -> Option<ClassId> {
        let node = self.node(id);
        let instance = match node.kind {
            NodeKind::INSTANCE => id,
            NodeKind::CLASS => LocalId::new(node.whole.index() + 1),
            _ => return None,
        };
        self.classes.binary_search_by_key(&instance, |class| class.instance).ok().map(ClassId::new)
    }

    /// Whether it is a `#member`, which only its own class can use, and only by name.
    pub(crate) fn is_private(&self, member: LocalId) -> bool {
        // A quoted `'#home'` is implicit.
        self.text(self.node(member).label).starts_with('#') && !self.node(member).flags.contains(NodeFlags::IMPLICIT)
    }

    /// The node as a person would name it: `Cache.evict`.
    pub(crate) fn label(&self, id: LocalId) -> String {
        let node = self.node(id);
        let own = self.text(node.label);
        match (node.kind, node.parent.get()) {
            (NodeKind::INIT, _) if self.has(ModuleFlags::OPAQUE) => "(contents)".to_owned(),
            (NodeKind::INIT, _) => "(initializer)".to_owned(),
            (NodeKind::EXPORT, _) => format!("export {own}"),
            (NodeKind::WHOLE | NodeKind::SINK | NodeKind::DECORATORS, Some(parent)) => self.label(parent),
            (NodeKind::INSTANCE, _) => format!("{}.constructor", self.owner_label(id)),
            (_, Some(parent)) => format!("{}.{own}", self.owner_label(parent)),
            (_, None) => own.to_owned(),
        }
    }

    fn owner_label(&self, id: LocalId) -> String {
        let node = self.node(id);
        match self.text(node.label) {
            _ if node.kind != NodeKind::INSTANCE => self.label(id),
            "" => self.label(node.parent),
            nested => format!("{}.{nested}", self.label(node.parent)),
        }
    }

    /// With [`Self::has_same_shape`], the two link to the very same graph.
    pub(crate) fn has_same_names_and_flows(&self, other: &Facts<'_>) -> bool {
        self.names == other.names
            && self.nodes.iter().map(|node| node.names_end).eq(other.nodes.iter().map(|node| node.names_end))
            && (self.flows, self.sources) == (other.flows, other.sources)
            && self.metadata.iter().map(|it| it.node).eq(other.metadata.iter().map(|it| it.node))
    }

    /// Whether the two link alike, differing in nothing but lines, names and flows.
    /// Those two only count once their node is reached, and whoever comes to a node that changed is selected there.
    pub(crate) fn has_same_shape(&self, other: &Facts<'_>) -> bool {
        fn same<T: bytemuck::Pod>(a: &[T], b: &[T], blank: impl Fn(T) -> T) -> bool {
            a.len() == b.len()
                && a.iter().zip(b).all(|(a, b)| bytemuck::bytes_of(&blank(*a)) == bytemuck::bytes_of(&blank(*b)))
        }
        use std::convert::identity as whole;
        same(&[*self.header], &[*other.header], whole)
            && same(self.nodes, other.nodes, |node| Node { line: 0, end_line: 0, names_end: 0, ..node })
            && same(self.requests, other.requests, |request| Request { line: 0, ..request })
            && (self.members, self.refs) == (other.members, other.refs)
            && self.may_be_transpiled() == other.may_be_transpiled()
            && self.texts == other.texts
            && same(self.classes, other.classes, whole)
            && same(self.patterns, other.patterns, whole)
            && same(self.imports, other.imports, whole)
            && same(self.heritage, other.heritage, whole)
            && same(self.name_patterns, other.name_patterns, whole)
            && same(self.paths, other.paths, |path| PathValue { line: 0, ..path })
            && same(self.pieces, other.pieces, whole)
            && same(self.bodies, other.bodies, whole)
            && same(self.code, other.code, whole)
    }
}
