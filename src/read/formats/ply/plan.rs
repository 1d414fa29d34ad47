//! Decides which array of the mesh each property of a PLY header goes to.

use super::header::{PlyElement, PlyHeader};
use crate::assets::Resolver;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::mesh::properties::Owner;
use crate::mesh::schema::List;
use crate::mesh::{Crs, Metadata, origin};
use crate::read::formats::rows::{ListRole, Member, MemberTarget, RowTable};
use crate::read::ingest::InputLayout;

const NORMALS: [[&str; 3]; 3] =
    [["nx", "ny", "nz"], ["normal_x", "normal_y", "normal_z"], ["normalx", "normaly", "normalz"]];
const COLORS: [[&str; 3]; 3] =
    [["red", "green", "blue"], ["r", "g", "b"], ["diffuse_red", "diffuse_green", "diffuse_blue"]];
const ALPHAS: [[&str; 1]; 2] = [["alpha"], ["diffuse_alpha"]];
const TEXCOORDS: [[&str; 2]; 4] = [["s", "t"], ["u", "v"], ["texture_u", "texture_v"], ["texture_s", "texture_t"]];
const CORNERS: [&str; 2] = ["vertex_indices", "vertex_index"];

/// The tables of the elements that have rows with anything in them, in file order.
pub(super) fn tables(header: &mut PlyHeader, assets: &Resolver) -> Result<(Vec<RowTable>, InputLayout)> {
    let elements: Vec<&PlyElement> =
        header.elements.iter().filter(|own| own.rows > 0 && !own.properties.is_empty()).collect();
    let first_named = |name: &str| elements.iter().position(|element| element.name.eq_ignore_ascii_case(name));
    let [vertices, faces, strips, edges] = ["vertex", "face", "tristrips", "edge"].map(first_named);
    let is_corner_texcoords = |(name, member): &(String, Member)| {
        name.eq_ignore_ascii_case("texcoord") && matches!(member, Member::List { .. })
    };
    let has_corner_texcoords = faces.is_some_and(|faces| elements[faces].properties.iter().any(is_corner_texcoords));
    let textures: Vec<Vec<u8>> = header.textures.iter().map(|path| assets.decoded(path).into_owned()).collect();
    let comments = || header.comments.iter().map(Vec::as_slice);
    let mut layout = InputLayout {
        origin: comments().find_map(origin::recorded),
        metadata: Metadata { crs: Crs::from_comments(comments()), ..Metadata::default() },
        materials: textures.clone(),
        ..InputLayout::default()
    };
    let mut tables = Vec::new();
    for (place, &element) in elements.iter().enumerate() {
        let table = RowTable {
            noun: format!("{} elements", quoted(element.name.as_bytes())),
            rows: element.rows,
            members: element.properties.iter().map(|property| property.1).collect(),
            halves: element.halves.clone(),
            vertex_count: vertices.map_or(0, |vertices| elements[vertices].rows),
            ..RowTable::default()
        };
        let mut plan = ElementPlan { element, table, layout: &mut layout, warnings: &mut header.warnings };
        match Some(place) {
            own if own == vertices => plan.vertices(has_corner_texcoords)?,
            own if own == faces => plan.faces(&textures)?,
            own if own == strips && plan.take_list(&CORNERS, ListRole::Strips) => plan.leave_the_rest(None),
            own if own == edges && plan.take(&[["vertex1", "vertex2"]], MemberTarget::Ends) => {
                plan.leave_the_rest(None)
            }
            own if own == edges && plan.take_list(&CORNERS, ListRole::Line) => plan.leave_the_rest(None),
            _ => plan.skip(&format!("the element {}", quoted(element.name.as_bytes()))),
        }
        tables.push(plan.table);
    }
    Ok((tables, layout))
}

struct ElementPlan<'a> {
    element: &'a PlyElement,
    table: RowTable,
    layout: &'a mut InputLayout,
    warnings: &'a mut Warnings,
}

impl ElementPlan<'_> {
    fn vertices(&mut self, has_corner_texcoords: bool) -> Result<()> {
        self.table.noun = "vertices".into();
        if self.find(&[["packed_position"]]).is_some() {
            let error = self.lacking("this is a packed (compressed) Gaussian splat, which is not supported");
            return Err(error.with_help("save the splat as an uncompressed PLY"));
        }
        if !self.take(&[["x", "y", "z"]], MemberTarget::Positions) {
            return Err(self.lacking("the vertices need the properties x, y and z"));
        }
        self.layout.shares_position_indices[List::Normal as usize] = self.take(&NORMALS, MemberTarget::Normals);
        self.layout.shares_position_indices[List::Texcoord as usize] =
            !has_corner_texcoords && self.take(&TEXCOORDS, MemberTarget::Texcoords);
        if let Some(colors) = self.find(&COLORS) {
            self.table.add_colors(colors, self.find(&ALPHAS).map(|[alpha]| alpha), self.layout);
        }
        self.leave_the_rest(Some(Owner::Position));
        Ok(())
    }

    fn faces(&mut self, textures: &[Vec<u8>]) -> Result<()> {
        self.table.noun = "faces".into();
        if !self.take_list(&CORNERS, ListRole::Corners) {
            return Err(self.lacking("the faces need a list called vertex_indices or vertex_index"));
        }
        self.take_list(&["texcoord"], ListRole::Texcoords);
        if !textures.is_empty() && self.take(&[["texnumber"]], MemberTarget::Texture) {
            self.table.textures = textures.to_vec();
        }
        self.leave_the_rest(Some(Owner::Face));
        Ok(())
    }

    fn lacking(&self, message: &str) -> Error {
        Error::new(ErrorKind::Unsupported, message).at_line(self.element.line)
    }

    /// The indices of the scalar properties with one of these sets of names. The first set that the element has in full
    /// is used.
    fn find<const N: usize>(&self, spellings: &[[&str; N]]) -> Option<[u16; N]> {
        let place = |wanted: &str| {
            let is_it = |(name, member): &(String, Member)| {
                name.eq_ignore_ascii_case(wanted) && matches!(member, Member::Scalar(_))
            };
            self.element.properties.iter().position(is_it).map(|place| place as u16)
        };
        spellings
            .iter()
            .find_map(|names| names.iter().map(|name| place(name)).collect::<Option<Vec<_>>>()?.try_into().ok())
    }

    fn take<const N: usize>(&mut self, spellings: &[[&str; N]], target: MemberTarget) -> bool {
        let Some(members) = self.find(spellings) else { return false };
        self.table.add_group(target, members);
        true
    }

    fn take_list(&mut self, spellings: &[&str], wanted: ListRole) -> bool {
        let mut named = self.table.members.iter_mut().zip(&self.element.properties);
        let list = named.find_map(|(member, (name, _))| match member {
            Member::List { role, .. } if spellings.iter().any(|own| name.eq_ignore_ascii_case(own)) => Some(role),
            _ => None,
        });
        let Some(role) = list else { return false };
        *role = wanted;
        true
    }

    /// Keeps the scalars that are still unassigned as named properties of `owner`, and warns of anything else that is
    /// left.
    fn leave_the_rest(&mut self, owner: Option<Owner>) {
        for (place, (name, _)) in (0..).zip(&self.element.properties) {
            match (self.table.members[usize::from(place)], owner) {
                _ if self.table.groups.iter().any(|group| group.members.contains(&place)) => {}
                (Member::Scalar(_), Some(owner)) => self.table.add_property(place, owner, name, self.layout),
                (Member::Scalar(_) | Member::List { role: ListRole::Unused, .. }, _) => self.skip(&format!(
                    "the property {} of {}",
                    quoted(name.as_bytes()),
                    quoted(self.element.name.as_bytes())
                )),
                (Member::List { .. }, _) => {}
            }
        }
    }

    fn skip(&mut self, what: &str) {
        let message = || format!("skipped {what}, which has no place in a mesh");
        self.warnings.add(WarningKind::SkippedData, Some(self.element.line), message);
    }
}
